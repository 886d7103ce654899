"""A list of names from the dictionary, without the entries that translators seldom follow."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ncls_cli.hints.names import Names
from ncls_cli.jsonl import Record
from ncls_cli.text.script import HAN

_WORD = r"[A-ZÀ-Þ][A-Za-zÀ-ž'.-]*"
_ENGLISH_NAME = re.compile(rf"{_WORD}(?: (?:(?:of|the|and|for|de|van|von|da|bin) )*{_WORD}){{0,5}}")
_CHINESE_NAME = re.compile(f"[{HAN}][{HAN}·-]{{0,14}}[{HAN}]")
_ASIDE = re.compile(r"\([^)]*\)|（[^）]*）|\[[^]]*]|<[^>]*>|\b[a-z]+\. ")
_MARKED_AS_NAME = re.compile("[人地子国市]名|姓氏")
_LABEL = re.compile("[人地]名|复数|变体|昵称|姓氏|来源|绰号")
_INNER_WORD = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+\b")
_LEAST_AGREEMENT = 0.45  # of the translators who met the name, with one more who is undecided


def choose_names(entries: Iterable[Record], pairs: Sequence[Record]) -> dict[str, dict[str, str]]:
    """For "en" and "zh", each name's one translation into the other."""
    words = Counter(word for pair in pairs for word in _INNER_WORD.findall(pair["en"]))
    listed = [name for entry in entries for name in names_in_entry(entry, words)]
    listed += [part for name in listed for part in _parts(*name)]
    into_chinese: dict[str, Counter[str]] = defaultdict(Counter)
    into_english: dict[str, Counter[str]] = defaultdict(Counter)
    for en, zh in listed:
        if len(en) > 2 and words[en.lower()] <= words[en]:
            into_chinese[en][zh] += 1
        # Of two spellings that no translator chose between, the commoner comes first.
        into_english[zh][en] += 1 + min(words[en], 100)
    return {
        "en": _as_translators_do(into_chinese, [(p["en"], p["zh"]) for p in pairs]),
        "zh": _as_translators_do(into_english, [(p["zh"], p["en"]) for p in pairs]),
    }


def names_in_entry(entry: Record, words: Counter[str]) -> Iterator[tuple[str, str]]:
    """`words` counts how English texts write each word, where no sentence begins."""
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
        english = [re.split("[,;]| or ", gloss)[0].strip() for gloss in glosses]
        chinese = [_ASIDE.sub("", entry["zh"]).strip()]
    for en in filter(_ENGLISH_NAME.fullmatch, english):
        for zh in filter(_CHINESE_NAME.fullmatch, chinese):
            if not zh.endswith("的"):
                yield en, zh


def _parts(en: str, zh: str) -> Iterator[tuple[str, str]]:
    """A person's given name and surname."""
    english, chinese = en.split(), zh.split("·")
    if len(english) == len(chinese) > 1:
        for word, characters in zip(english, chinese, strict=True):
            if word.istitle() and _CHINESE_NAME.fullmatch(characters):
                yield word, characters


def _as_translators_do(
    choices: dict[str, Counter[str]], pairs: Sequence[tuple[str, str]]
) -> dict[str, str]:
    finder = Names(dict.fromkeys(choices, ""))
    met, followed = Counter[str](), Counter[tuple[str, str]]()
    for text, reference in pairs:
        for name in {text[hint.start : hint.end] for hint in finder.hints(text)}:
            met[name] += 1
            followed.update((name, each) for each in choices[name] if each in reference)
    chosen = {}
    for name, translations in choices.items():
        best = max(translations, key=lambda each: (followed[name, each], translations[each]))
        if (followed[name, best] + 0.5) / (met[name] + 1) >= _LEAST_AGREEMENT:
            chosen[name] = best
    return chosen
