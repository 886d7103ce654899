"""Telling Chinese from languages that put spaces between words."""

import re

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


def has_han(text: str) -> bool:
    return _HAN_CHARACTER.search(text) is not None


def detect_language(text: str) -> str | None:
    """ "zh", or "en" for any space-separated language, or None for text with no letters.

    A Han character weighs as much as a word, so Chinese that is full of Latin names is Chinese.
    """
    sample = text.lstrip()[:_SAMPLE_CHARACTERS]
    han, words = len(_HAN_CHARACTER.findall(sample)), len(_OTHER_WORD.findall(sample))
    if not han and not words:
        return None
    return "zh" if han >= words else "en"


def script_of(language: str) -> str:
    """What `detect_language` says of text in this language. Japanese is written with Han too."""
    return "zh" if base_language(language) in ("zh", "ja") else "en"


def tidy_spaces(line: str) -> str:
    """Single spaces between words, and none between Chinese characters."""
    line = " ".join(line.split())
    return line if line.isascii() else _SPACE_IN_CHINESE.sub("", line)


def choose_script(language: str | None, *texts: str) -> str:
    """The script of the language if one is given, else of the first text that has letters."""
    return (
        script_of(language) if language else next(filter(None, map(detect_language, texts)), "en")
    )


def text_length(text: str, script: str) -> int:
    """Space-separated words, or for Chinese all characters but white space."""
    words = text.split()
    return sum(map(len, words)) if script == "zh" else len(words)
