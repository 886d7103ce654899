"""Telling Han text from text with spaces between its words. identification.py tells languages."""

import re
from enum import StrEnum

from ncls_cli.text.languages import base_language
from ncls_cli.text.verbatim import without_addresses

# Bodies of regular-expression character classes.
HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
WIDE_PUNCTUATION = "\u3001-\u3006\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"

CHARACTERS_A_WORD = 1.7  # of Chinese, for each word of an English translation

HAN_CHARACTER = re.compile(f"[{HAN}]")
HAN_RUN = re.compile(f"[{HAN}]+")
UNSPACED = re.compile(f"[{HAN}{WIDE_PUNCTUATION}]")  # a character that takes no space beside it
_OTHER_WORD = re.compile(rf"[^\W\d_{HAN}]+")
_CHINESE = UNSPACED.pattern
_SPACE_IN_CHINESE = re.compile(
    f" (?:(?<={_CHINESE} )(?={_CHINESE}|[“”‘’…—])|(?<=[“”‘’…—] )(?={_CHINESE}))"
)
_BREAK_IN_CHINESE = re.compile(rf"(?<={_CHINESE})[^\S\n]*+\n\s*+(?={_CHINESE})")
_LETTER = re.compile(r"[^\W\d_]")
_CHINESE_IN_A_WORD = re.compile(f"[A-Za-z0-9][{HAN}]|[{HAN}][A-Za-z0-9]|[，。！？]")
_ENGLISH_WORD = re.compile(
    r"\b(?:[Tt]he|[Hh]e|[Ss]he|[Ww]e|[Tt]hey|I|is|was|are|at|in|of|to|for)\b"
)
_SAMPLE_CHARACTERS = 2000


class Script(StrEnum):
    """How a text is cut into units. Each value is the language that a script is taken for."""

    HAN = "zh"
    SPACED = "en"


def has_han(text: str) -> bool:
    """Whether the text has any Chinese character."""
    return HAN_CHARACTER.search(text) is not None


def detect_script(text: str) -> Script | None:
    """Tell whether a text is Han or spaced. It is None for text with no letters.

    A Han character weighs as much as a word, so Chinese that is full of Latin names is Han.
    """
    sample = text.lstrip()[:_SAMPLE_CHARACTERS]
    if _LETTER.search(prose := without_addresses(sample)):
        sample = prose
    han, words = len(HAN_CHARACTER.findall(sample)), len(_OTHER_WORD.findall(sample))
    if not han and not words:
        return None
    return Script.HAN if han >= words and not _quotes_chinese(sample, words) else Script.SPACED


def _quotes_chinese(text: str, words: int) -> bool:
    """English that has a Chinese name or two, set off by spaces or brackets."""
    return bool(
        words > 2
        and _ENGLISH_WORD.search(text)
        and text.rstrip()[-1].isascii()
        and words > 2 * len(HAN_RUN.findall(text))
        and not _CHINESE_IN_A_WORD.search(text)
    )


def script_of(language: str) -> Script:
    """How a language is cut into units."""
    return Script.HAN if base_language(language) in ("zh", "ja", "yue") else Script.SPACED


def tidy_spaces(line: str) -> str:
    """Single spaces between words, and none between Chinese characters."""
    line = " ".join(line.split())
    return line if line.isascii() else _SPACE_IN_CHINESE.sub("", line)


def join_chinese_lines(text: str) -> str:
    """Remove line breaks inside Chinese. A space there was typed, and stays."""
    return _BREAK_IN_CHINESE.sub("", text)


def choose_script(language: str | None, *texts: str) -> Script:
    """The script of the language if one is given, else of the first text that has letters."""
    if language:
        return script_of(language)
    return next((script for script in map(detect_script, texts) if script), Script.SPACED)


def text_length(text: str, script: Script) -> int:
    """Space-separated words, or for Han all characters but white space."""
    words = text.split()
    return sum(map(len, words)) if script == Script.HAN else len(words)


def length_in_words(text: str) -> float:
    """Estimate the length in English words, so that texts in two scripts can be compared."""
    return len(_OTHER_WORD.findall(text)) + len(HAN_CHARACTER.findall(text)) / CHARACTERS_A_WORD
