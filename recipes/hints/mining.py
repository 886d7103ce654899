"""Names that the dictionary lacks, from the characters that recur beside them in the pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import add

from ncls_cli.checking.alignment import align
from ncls_cli.checking.sounds import sounds_like, spells_in_pinyin
from ncls_cli.hints.phrases import PhraseFinder
from ncls_cli.jsonl import Record
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.script import HAN

_WORD = r"[A-Z][A-Za-zà-ž]+(?:-[A-Za-z][a-z]+)?"
_LINK = r"(?:'s)? (?:(?:of|the|for|and|on|de) )*"
_NAME = re.compile(rf"([a-z,] )?\b({_WORD}(?:{_LINK}{_WORD})*+)(?![\w.-]*\w)")
_CHINESE = re.compile(f"[{HAN}]+")
_FUNCTION_WORDS = frozenset("据在从和与及由于的了等对向是被将为到像给让把上中里称说某号")
_RANKS = frozenset("省市州县队")  # English may do without these
_LONGEST_ENGLISH, _LONGEST_CHINESE = 7, 12  # words, and characters
_LEAST_PAIRS, _SAMPLED_PAIRS = 3, 24  # of one name
_MOST_TRANSLATIONS = 3  # Wimbledon is both 温网 and 温布尔登
_LEAST_DICE = 0.2
_GROWING_SHARE = 0.8  # of a phrase's mentions, which must go on with the same character
_LEAST_SHARE = 0.3  # of the pairs with a name. A rarer phrase has more in it, as 伦敦警方 has.
_LEAST_CONTEXTS = 3  # on each side, or the pairs are reprints of one story
_LEAST_AGREEMENT = 0.6  # of the translators who met the name, with two more who are undecided
_MOST_MEETINGS = 600  # a model learns a name that the pairs have more often than this


def mined_names(
    pairs: Sequence[Record],
    written: Counter[str],
    entries: Iterable[Record],
    listed: Mapping[str, Mapping[str, str]],
) -> dict[str, dict[str, str]]:
    """For "en" and "zh", the names that are not `listed`. `written` has the `inner_words`."""
    glosses = defaultdict(list)
    for entry in entries:
        glosses[entry["zh"]].append(entry["en"])
    found = [
        (en, zh)
        for en, zh in _likely_translations(pairs, written)
        if any(en in gloss for gloss in glosses.get(zh, ())) or _is_explained(en, zh)
    ]
    into_english = [(zh, en) for en, zh in found if zh not in listed["zh"]]
    into_chinese = [(en, zh) for en, zh in found if en not in listed["en"]]
    return {
        "en": _agreed(into_chinese, ((pair["en"], pair["zh"]) for pair in pairs)),
        "zh": _agreed(into_english, ((pair["zh"], pair["en"]) for pair in pairs)),
    }


def _likely_translations(
    pairs: Sequence[Record], written: Counter[str]
) -> Iterator[tuple[str, str]]:
    in_pairs = Counter(bigram for pair in pairs for bigram in _bigrams(pair["zh"]))
    beside: dict[str, list[str]] = defaultdict(list)
    for pair in pairs:
        # Any word has a capital where a sentence begins.
        for name in {name for before, name in _NAME.findall(pair["en"]) if before}:
            beside[name].append(pair["zh"])
    for name, texts in sorted(beside.items()):
        if len(texts) >= _LEAST_PAIRS and _is_a_name(name, written):
            for phrase in _recurring(texts, in_pairs):
                if _is_whole(phrase, texts):
                    yield name, phrase


def _bigrams(text: str) -> set[str]:
    return set(map(add, text, text[1:]))


def _is_a_name(name: str, written: Counter[str]) -> bool:
    words = name.split()
    if len(words) > 1:
        return len(words) <= _LONGEST_ENGLISH and words[0] != "The"
    return len(name) > 2 and written[name] >= 3 * written[name.lower()]


def _recurring(texts: list[str], in_pairs: Counter[str]) -> list[str]:
    """Two characters that are seldom met without the name, grown to the phrase that they are in."""
    sample = texts[:: max(1, len(texts) // _SAMPLED_PAIRS)]
    scale = len(texts) / len(sample)
    counts = Counter(bigram for text in sample for bigram in _bigrams(text))
    dice = {
        bigram: 2 * scale * count / (len(texts) + in_pairs[bigram])
        for bigram, count in counts.items()
        if count >= _LEAST_PAIRS and _CHINESE.fullmatch(bigram)
    }
    phrases: list[str] = []
    for bigram in sorted(dice, key=lambda each: (-dice[each], each)):
        if len(phrases) == _MOST_TRANSLATIONS or dice[bigram] < _LEAST_DICE:
            break
        if not any(bigram in phrase for phrase in phrases):
            phrases.append(_grown(bigram, sample))
    return [each for each in phrases if not _adds_to_another(each, phrases)]


def _grown(phrase: str, texts: list[str]) -> str:
    places = [(text, text.find(phrase)) for text in texts if phrase in text]
    longer = Counter(text[start - 1 : start + len(phrase)] for text, start in places if start)
    longer.update(text[start : start + len(phrase) + 1] for text, start in places)
    for each, count in longer.most_common():
        if count >= _GROWING_SHARE * len(places) and each != phrase and _CHINESE.fullmatch(each):
            return _grown(each, texts)
    return phrase


def _adds_to_another(phrase: str, phrases: list[str]) -> bool:
    return any(other != phrase and other in phrase for other in phrases)


def _is_whole(phrase: str, texts: list[str]) -> bool:
    """Neither a part of the name, as the 哈撒韦 after a dot is, nor the name and more."""
    words = shipped_dictionary().cut(phrase)
    if len(phrase) > _LONGEST_CHINESE or not _FUNCTION_WORDS.isdisjoint((words[0], words[-1])):
        return False
    contexts = [text.partition(phrase)[::2] for text in texts if phrase in text]
    if len(contexts) < _LEAST_SHARE * len(texts):
        return False
    before, after = {left[-1:] for left, _ in contexts}, {right[:1] for _, right in contexts}
    return min(len(before), len(after)) >= _LEAST_CONTEXTS and "·" not in before | after


def _is_explained(name: str, phrase: str) -> bool:
    """By meaning or by sound. "Novichok" recurs beside 神经毒剂, which is any nerve agent."""
    english, chinese = align(name, phrase, shipped_dictionary())
    sounded = [word.form for word in english.content_words if not word.links]
    spare = [word for word in chinese.content_words if not word.links]
    if not sounded:
        return all(word.form in _RANKS for word in spare)
    if any(len(word.form) > 1 and word.entry.stems and not word.entry.is_name for word in spare):
        return False
    sounds = "".join(word.form for word in spare)
    return all(spells_in_pinyin(sounds, each) or sounds_like(sounds, each) for each in sounded)


def _agreed(found: list[tuple[str, str]], pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each name, the longest of its translations that translators mostly use."""
    choices = defaultdict(list)
    for name, translation in found:
        choices[name].append(translation)
    finder = PhraseFinder(choices)
    met, used = Counter[str](), Counter[tuple[str, str]]()
    for text, reference in pairs:
        for name in {text[start:end] for start, end in finder.find(text)}:
            met[name] += 1
            used.update((name, each) for each in choices[name] if each in reference)
    chosen = {}
    for name, count in met.items():
        usual = [t for t in choices[name] if (used[name, t] + 1) / (count + 2) >= _LEAST_AGREEMENT]
        if usual and _LEAST_PAIRS <= count <= _MOST_MEETINGS:
            chosen[name] = max(usual, key=len)
    return chosen
