"""For each uncommon word, the sense in the dictionary that translators most often choose."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ncls_cli.hints.words import chinese_words, english_words
from ncls_cli.jsonl import Record
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.script import HAN

_ASIDE = re.compile(r"\([^)]*\)|（[^）]*）|\[[^]]*]|<[^>]*>|\b[a-z]+\. ")
_ENGLISH_GLOSS = re.compile(r"[a-z][a-z'-]+(?: [a-z'-]+){0,5}")
_CHINESE_GLOSS = re.compile(f"[{HAN}]{{2,6}}")
_NO_MEANING = re.compile(r"\b(?:variant|surname|abbr|see|classifier|particle|used in|also)\b")
_SOMEBODY = re.compile(r"^to (?:be )?|^an? (?=\S+$)| (?:sb|sth)$")
_INFLECTION = re.compile("复数|过去|分词|人称|比较级|最高级|人名|姓氏")
_LATIN_WORD = re.compile("[a-z]+")
_ENDING = re.compile("(?<=...)(?:ies|es|s|ied|ed|ing|ly|e|y)$")
_MOST_MEETINGS = 600  # a model learns a word that the pairs have more often than this
_LEAST_AGREEMENT = 0.15  # of the translators who met the word, with one more who is undecided


@dataclass
class Senses:
    """The translations of one language's words, and how often translators chose each."""

    own: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # From the dictionary of the other direction. These count only if a translator chose them.
    reverse: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    met: Counter[str] = field(default_factory=Counter)
    followed: Counter[tuple[str, str]] = field(default_factory=Counter)

    def count(self, words: Iterable[str], is_used: Callable[[str], bool]) -> None:
        for word in set(words):
            self.met[word] += 1
            if self.met[word] <= _MOST_MEETINGS:
                senses = {*self.own.get(word, ()), *self.reverse.get(word, ())}
                self.followed.update((word, sense) for sense in senses if is_used(sense))

    def best(self, word: str) -> str:
        """Empty if the word is common, or if translators do not agree on it."""
        attested = [each for each in self.reverse.get(word, ()) if self.followed[word, each]]
        senses = [*self.own.get(word, ()), *attested]
        if not senses or self.met[word] > _MOST_MEETINGS:
            return ""
        # A phrase is used less often than each of its words, so its length counts for it.
        sense = max(senses, key=lambda each: self.followed[word, each] * _length(each) ** 0.3)
        agreement = (self.followed[word, sense] + 0.5) / (self.met[word] + 1)
        return sense if agreement >= _LEAST_AGREEMENT else ""


def _length(sense: str) -> int:
    return len(sense.split()) if sense.isascii() else len(sense)


def senses_in_entry(entry: Record) -> Iterator[tuple[str, str]]:
    """English and Chinese, the first sense first."""
    english, chinese = (_ASIDE.sub(" ", entry[language]) for language in ("en", "zh"))
    for gloss in re.split("[/;]", english):
        en = _SOMEBODY.sub("", " ".join(gloss.split(",")[0].split()))
        if not _ENGLISH_GLOSS.fullmatch(en) or _NO_MEANING.search(en):
            continue
        for sense in re.split(r"\\n|\\r|[\s,;，；]", chinese):
            zh = sense.removesuffix("的").removesuffix("地") if " " not in en else sense
            if _CHINESE_GLOSS.fullmatch(zh) and not _INFLECTION.search(zh):
                yield en, zh


@cache
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(_stem, _LATIN_WORD.findall(text.lower())))


def count_senses(entries: Iterable[Record], pairs: Sequence[Record]) -> dict[str, Senses]:
    english, chinese = Senses(), Senses()
    for entry in entries:
        for en, zh in senses_in_entry(entry):
            if entry["id"].startswith("ecdict"):
                english.own[en].append(zh)
                chinese.reverse[zh].append(en)
            elif entry["id"].startswith("cedict"):
                chinese.own[zh].append(en)
                english.reverse[en].append(zh)
    headwords = {*english.own, *english.reverse}
    sense_stems = cache(_stems)

    def is_among(stems: frozenset[str], sense: str) -> bool:
        return sense_stems(sense) <= stems

    for pair in pairs:
        en, zh = pair["en"], pair["zh"]
        english.count((word for _, _, word in english_words(en, headwords)), zh.__contains__)
        stems = _stems(en)
        words = (word for _, _, word in chinese_words(zh))
        chinese.count(words, partial(is_among, stems))
    return {"en": english, "zh": chinese}


def choose_words(senses: dict[str, Senses]) -> dict[str, dict[str, str]]:
    """For "en" and "zh", each word's one translation into the other."""
    english, chinese = senses["en"], senses["zh"]
    headwords = [word for word in {*english.own, *english.reverse} if word.isalpha()]
    # A common word is listed too, so that "news" is not taken for a form of a rarer one.
    common = {word: "" for word in headwords if english.met[word] > _MOST_MEETINGS}
    findable = (word for word in {*chinese.own, *chinese.reverse} if word in shipped_dictionary())
    return {
        "en": common | {word: english.best(word) for word in headwords if english.best(word)},
        "zh": {word: chinese.best(word) for word in findable if chinese.best(word)},
    }
