"""Simplified and Traditional Chinese, converted by OpenCC."""

import re
from functools import cache
from operator import ne
from typing import Any

from ncls_cli.text.languages import base_language, is_traditional, region_of
from ncls_cli.text.script import HAN, has_han

_SAMPLE_CHARACTERS = 500
_TO_TRADITIONAL = {"HK": "s2hk", "MO": "s2hk"}
_WIDE = dict(zip(",;:?!.", "，；：？！。", strict=True))
# Beside a Chinese character. A dot counts only where no Latin word, digit or dot touches it.
_ASCII_MARK = re.compile(
    rf"(?<=[{HAN}”）》]) ?([,;:?!]|\.(?![A-Za-z\d.])) ?|([,;:?!]) ?(?=[{HAN}“《])|(?<!\.)([.?!])$"
)
_ASCII_BRACKETS = re.compile(rf" ?\(([^()]*[{HAN}][^()]*)\) ?")


@cache
def _converter(name: str) -> Any:
    from opencc import OpenCC

    return OpenCC(name)


def _convert(text: str, name: str) -> str:
    try:
        return text if "\0" in text else _converter(name).convert(text)
    except UnicodeError:  # a lone surrogate
        return text


def looks_traditional(text: str) -> bool:
    """Whether converting to Simplified changes more characters than converting the other way."""
    sample = text[:_SAMPLE_CHARACTERS]
    if not has_han(sample) or not (traditional := sum(map(ne, sample, _convert(sample, "t2s")))):
        return False
    return traditional > sum(map(ne, sample, _convert(sample, "s2tw")))


def to_simplified(text: str) -> str:
    """Convert Traditional Chinese, and leave any other text alone."""
    return _convert(text, "tw2s") if looks_traditional(text) else text


def simplified_in_place(text: str) -> str:
    """Unless that changes its length, so that a place found in the result is one in the text."""
    simplified = to_simplified(text)
    return simplified if len(simplified) == len(text) else text


def to_script_of(language: str, text: str) -> str:
    """Text in the script that a Chinese language code asks for. Other codes change nothing."""
    if base_language(language) != "zh" or not has_han(text):
        return text
    if not is_traditional(language):
        return to_simplified(text)
    if looks_traditional(text):
        return text
    return _convert(text, _TO_TRADITIONAL.get(region_of(language), "s2tw"))


def with_chinese_punctuation(text: str) -> str:
    """OPUS-MT's tokenizer has turned the Chinese marks into ASCII, so its models write those."""
    if not has_han(text):
        return text
    text = _ASCII_BRACKETS.sub(r"（\1）", text)
    return _ASCII_MARK.sub(lambda match: _WIDE[match[0].strip()], text)
