"""Telling Han text from text with spaces between its words. identification.py tells languages."""

import re
from enum import StrEnum

from ncls_cli.text.languages import base_language

# Bodies of regular-expression character classes.
HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
WIDE_PUNCTUATION = "\u3001-\u3006\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_OTHER_WORD = re.compile(rf"[^\W\d_{HAN}]+")
_CHINESE = f"[{HAN}{WIDE_PUNCTUATION}]"
_SPACE_IN_CHINESE = re.compile(
    f" (?:(?<={_CHINESE} )(?={_CHINESE}|[“”‘’…—])|(?<=[“”‘’…—] )(?={_CHINESE}))"
)
_SAMPLE_CHARACTERS = 2000


class Script(StrEnum):
    """How a text is cut into units. Each value is the language that a script is taken for."""

    HAN = "zh"
    SPACED = "en"


def has_han(text: str) -> bool:
    return _HAN_CHARACTER.search(text) is not None


def detect_script(text: str) -> Script | None:
    """None for text with no letters.

    A Han character weighs as much as a word, so Chinese that is full of Latin names is Han.
    """
    sample = text.lstrip()[:_SAMPLE_CHARACTERS]
    han, words = len(_HAN_CHARACTER.findall(sample)), len(_OTHER_WORD.findall(sample))
    if not han and not words:
        return None
    return Script.HAN if han >= words else Script.SPACED


def script_of(language: str) -> Script:
    return Script.HAN if base_language(language) in ("zh", "ja", "yue") else Script.SPACED


def tidy_spaces(line: str) -> str:
    """Single spaces between words, and none between Chinese characters."""
    line = " ".join(line.split())
    return line if line.isascii() else _SPACE_IN_CHINESE.sub("", line)


def choose_script(language: str | None, *texts: str) -> Script:
    """The script of the language if one is given, else of the first text that has letters."""
    if language:
        return script_of(language)
    return next(filter(None, map(detect_script, texts)), Script.SPACED)


def text_length(text: str, script: Script) -> int:
    """Space-separated words, or for Han all characters but white space."""
    words = text.split()
    return sum(map(len, words)) if script == Script.HAN else len(words)
