"""A list of names from the dictionary, without the entries that translators seldom follow."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from ncls_cli.checking.places import gazetteer
from ncls_cli.checking.sounds import TRANSCRIBING, sounds_like
from ncls_cli.hints.names import Names
from ncls_cli.hints.pinyin import romanize
from ncls_cli.jsonl import Record
from ncls_cli.text.script import HAN

_WORD = r"[A-ZÀ-Þ][A-Za-zÀ-ž'.-]*"
_ENGLISH_NAME = re.compile(rf"{_WORD}(?: (?:(?:of|the|and|for|de|van|von|da|bin) )*{_WORD}){{0,5}}")
_CHINESE_NAME = re.compile(f"[{HAN}][{HAN}·-]{{0,14}}[{HAN}]")
_ASIDE = re.compile(r"\([^)]*\)|（[^）]*）|\[[^]]*]|<[^>]*>|\b[a-z]+\. ")
_MARKED_AS_NAME = re.compile("[人地子国市]名|姓氏")
_LABEL = re.compile("[人地]名|复数|变体|昵称|姓氏|来源|绰号")
_RANK = re.compile(" (?:Province|Autonomous Region)$")
_INNER_WORD = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+\b")
_WHOLE_SHARE = 0.8  # of the uses of a word, which are in a longer name
_LEAST_AGREEMENT = 0.45  # of the translators who met the name, with one more who is undecided


def inner_words(pairs: Iterable[Record]) -> Counter[str]:
    """How the English texts write each word, where no sentence begins."""
    return Counter(word for pair in pairs for word in _INNER_WORD.findall(pair["en"]))


def names_and_parts(entry: Record, words: Counter[str]) -> Iterator[tuple[str, str]]:
    for name in names_in_entry(entry, words):
        yield name
        yield from _parts(*name)


def choose_names(
    entries: Iterable[Record], pairs: Sequence[Record], words: Counter[str]
) -> dict[str, dict[str, str]]:
    """For "en" and "zh", each name's one translation into the other.

    `words` are the pairs' `inner_words`.
    """
    listed, reversible = [], set()
    for entry in entries:
        for en, zh in names_and_parts(entry, words):
            listed.append((en, zh))
            if _is_reversible(entry, en, zh):
                reversible.add((zh, en))
    into_chinese: dict[str, Counter[str]] = defaultdict(Counter)
    into_english: dict[str, Counter[str]] = defaultdict(Counter)
    for en, zh in listed:
        if len(en) > 2 and words[en.lower()] <= words[en]:
            into_chinese[en][zh] += 1
        # Of two spellings that no translator chose between, the commoner comes first.
        into_english[zh][en] += 1 + min(words[en], 100)
    english = _as_translators_do(into_english, [(p["zh"], p["en"]) for p in pairs], reversible)
    return {
        "en": _as_translators_do(into_chinese, [(p["en"], p["zh"]) for p in pairs], set(listed)),
        "zh": {zh: _whole_place(zh, en) for zh, en in english.items()},
    }


def _whole_place(zh: str, en: str) -> str:
    """Translators of 韩国 and of 朝鲜 both write "Korea", which does not tell them apart."""
    usual = next(iter(gazetteer().names_of(zh)), en)
    return usual if en in usual.split() else en


def _is_reversible(entry: Record, en: str, zh: str) -> bool:
    """ECDICT explains an English word, and 美国电影界 is no name for Hollywood."""
    return not entry["id"].startswith("ecdict") or en.isupper() or sounds_like(zh, en)


def names_in_entry(entry: Record, words: Counter[str]) -> Iterator[tuple[str, str]]:
    """`words` are the `inner_words`."""
    if entry["id"].startswith("ecdict"):  # most of its names are in lower case
        en = entry["en"][0].upper() + entry["en"][1:]
        is_name = entry["en"] == en or words[en] > 2 * words[entry["en"]]
        if not (is_name or _MARKED_AS_NAME.search(entry["zh"])) or "复数" in entry["zh"]:
            return
        english = [en]
        chinese = re.split(r"\\n|\\r|[\s,;，；]", _ASIDE.sub(" ", entry["zh"]))
        chinese = [gloss for gloss in chinese if gloss and not _LABEL.search(gloss)][:2]
    else:
        glosses = _ASIDE.sub("", entry["en"]).split("/")[:2]
        firsts = (re.split("[,;]| or ", gloss)[0].strip() for gloss in glosses)
        english = [each.removeprefix("the ") for each in firsts]
        chinese = [_ASIDE.sub("", entry["zh"]).strip()]
    for en in filter(_ENGLISH_NAME.fullmatch, english):
        for zh in filter(_CHINESE_NAME.fullmatch, chinese):
            if not zh.endswith("的"):
                yield en, zh


def _parts(en: str, zh: str) -> Iterator[tuple[str, str]]:
    """A person's given name and surname, or a place without its rank."""
    english, chinese = en.split(), zh.split("·")
    if (place := _RANK.sub("", en)) != en:
        yield place, zh
    elif len(english) == 2 and _is_only_the_surname(zh, *english):
        yield english[1], zh
    if len(english) == len(chinese) > 1:
        for word, characters in zip(english, chinese, strict=True):
            if word.istitle() and not word.endswith(".") and _CHINESE_NAME.fullmatch(characters):
                yield word, characters


def _is_only_the_surname(zh: str, given: str, surname: str) -> bool:
    """The dictionary has "Donald Trump" for 特朗普. But 圣路易斯 has all of "St. Louis"."""
    is_sounded = TRANSCRIBING.issuperset(zh) and "·" not in zh and not zh.startswith("圣")
    return is_sounded and sounds_like(zh, surname) and not sounds_like(zh, given)


def _as_translators_do(
    choices: dict[str, Counter[str]],
    pairs: Sequence[tuple[str, str]],
    trusted: Container[tuple[str, str]],
) -> dict[str, str]:
    """A translation that is not trusted counts only if a translator chose it."""
    finder = Names(dict.fromkeys(choices, ""))
    met = Counter[str]()
    # A translator who writes "Russian" follows both "Russia" and "Rus", but uses neither.
    followed, used = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for text, reference in pairs:
        for name in {text[hint.start : hint.end] for hint in finder.hints(text)}:
            met[name] += 1
            for each in choices[name]:
                if each in reference:
                    followed[name, each] += 1
                    used[name, each] += _has_whole(reference, each)
    chosen = {}
    for name, translations in choices.items():
        allowed = [each for each in translations if used[name, each] or (name, each) in trusted]
        if not allowed:
            continue
        best = max(allowed, key=lambda each: (used[name, each], translations[each]))
        # Whoever writes "Kuala Lumpur" has used "Lumpur" too.
        usual = [each for each in allowed if used[name, each] > _WHOLE_SHARE * used[name, best]]
        best = max([best, *(each for each in usual if _completes(each, best, name))], key=len)
        if (followed[name, best] + 0.5) / (met[name] + 1) >= _LEAST_AGREEMENT:
            chosen[name] = best
    return chosen


def _completes(longer: str, word: str, zh: str) -> bool:
    """Unlike "Henrik Ibsen" for 易卜生, and "Xichang Satellite Launch Center" for 西昌."""
    if word == longer or word not in longer.split() or word == romanize(zh, surname=0):
        return False
    if zh[0] in "东西南北":  # as in 西弗吉尼亚, West Virginia
        return True
    return not _is_only_the_surname(zh, longer.replace(word, ""), word)


def _has_whole(text: str, name: str) -> bool:
    end = text.index(name) + len(name)
    return not (name.isascii() and text[end : end + 1].islower())
