"""Making texts from many sources look alike, and dictionary entries look like words."""

import html
import re
from collections.abc import Iterator

from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import HAN, WIDE_PUNCTUATION, has_han, tidy_spaces
from ncls_cli.text.words import plain_tokens

_CHINESE = f"[{HAN}{WIDE_PUNCTUATION}]"
_SPACE_BESIDE_CHINESE = re.compile(f"(?<={_CHINESE}) | (?={_CHINESE})")
_SCRIPT_CHANGE = re.compile(f"(?<=[{HAN}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9%])(?=[{HAN}])")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_CHINESE_PER_ENGLISH = (0.14, 0.8)  # characters; outside this range a pair is likely misaligned
_ASIDE = re.compile(r"\([^)]*\)|（[^）]*）|\[[^]]*]|<[^>]*>|\b[a-z]+\. ")
_ENGLISH_TERM = re.compile(r"[A-Za-z][A-Za-z'.-]*(?: [A-Za-z][A-Za-z'.-]*){0,2}")
_CHINESE_TERM = re.compile(f"[{HAN}·]{{1,12}}")
_NO_MEANING = re.compile(r"variant of|abbr|surname|see |used in|classifier|\bsb\b|\bsth\b")
_GLOSSES = 3  # of an entry, which lists its usual senses first


def clean(text: str) -> str:
    return tidy_spaces(normalize(html.unescape(text)))


def house_style(text: str, language: str) -> str:
    """As the model should write. What it reads keeps the variety that it came with."""
    if language == "zh":
        return _SPACE_BESIDE_CHINESE.sub("", text)
    return text.translate(_STRAIGHT_QUOTES)


def space_out(chinese: str) -> str:
    """Many writers put spaces around numbers and Latin words."""
    return _SCRIPT_CHANGE.sub(" ", chinese)


def is_translation(en: str, zh: str) -> bool:
    low, high = _CHINESE_PER_ENGLISH
    return has_han(zh) and not has_han(en) and low * len(en) <= len(zh) <= high * len(en) + 4


def fingerprint(text: str) -> str:
    return "".join(plain_tokens(text))[:120]


def support(summary: str, document: str) -> float:
    """The share of a summary's longer words, or pairs of characters, that its document has."""

    def units(text: str) -> set[str]:
        tokens = plain_tokens(text)
        if has_han(summary):
            return set(map(str.__add__, tokens, tokens[1:]))
        return {token[:5] for token in tokens if len(token) > 3}

    wanted = units(summary)
    return len(wanted & units(document)) / max(1, len(wanted))


def dictionary_pairs(entry: dict[str, str]) -> Iterator[tuple[str, str]]:
    """English and Chinese terms, without the glosses' labels and explanations."""
    en, zh = (_ASIDE.sub("", entry[language]) for language in ("en", "zh"))
    english = [g.split(",")[0].strip().removeprefix("to ") for g in re.split("[/;]", en)]
    english = [g for g in english if _ENGLISH_TERM.fullmatch(g) and not _NO_MEANING.search(g)]
    chinese = [gloss.strip() for gloss in re.split(r"\\n|\\r|[\n,;，；]", zh)]
    for term in english[:_GLOSSES]:
        for other in list(filter(_CHINESE_TERM.fullmatch, chinese))[:_GLOSSES]:
            yield term, other
