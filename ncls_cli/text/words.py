"""Words: cutting text into them (jieba for Chinese), and joining them into natural text."""

import logging
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ncls_cli.text.script import HAN, WIDE_PUNCTUATION, Script, script_of

# Python's \w leaves out combining marks: accents, and the vowel signs of many scripts.
_MARKS = (
    "\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e3a"
)
_LETTERS = rf"(?:[^\W{HAN}]++|[{_MARKS}]++)++"
_CLITIC = "(?:n't|'(?:s|m|d|re|ve|ll))"  # words of their own in tokenised English
# Classes as large as HAN compile slowly, so these two patterns are left for their first use.
_WORD = (
    rf"(?P<han>[{HAN}]{{1,200}})"  # bounded, because jieba is slow on very long runs
    r"|(?:[A-Za-z]\.){2,}+(?![A-Za-z])"  # U.S.
    rf"|{_LETTERS}(?:(?:[-'’./&@]|(?<=\d)[,:](?=\d)){_LETTERS})*+"  # 3.5, 1,000, don't, well-known
    rf"|(?<!\S){_CLITIC}(?!\S)"
    r"|-[lrLR][rR][bB]-|\.{2,}|-{2,}|…+|—+|''|``"
    r"|\S"
)
_PLAIN_TOKEN = rf"[{HAN}]|[^\W_{HAN}](?:[^\W_{HAN}]++|[{_MARKS}]++)*+"
_ASCII_FOLD = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
_HAN_RUN = re.compile(f"[{HAN}]+")
_SPACED_HAN = re.compile(f"[{HAN}] +(?=[{HAN}{WIDE_PUNCTUATION}])")
_UNSPACED = re.compile(f"[{HAN}{WIDE_PUNCTUATION}]")
_NO_SPACE_BEFORE = frozenset(".,;:!?%)]}”’»…—")
_NO_SPACE_AFTER = frozenset("([{“‘«$£€¥#—")

_compiled = cache(re.compile)


@cache
def _jieba() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its own deprecations are of no use to our users
        import jieba
    jieba.setLogLevel(logging.ERROR)
    return jieba


def word_spans(text: str, language: str | None = None) -> Iterator[tuple[int, int]]:
    """Where each word and punctuation mark lies. Only white space falls between them.

    Runs of Han go to jieba, unless spaces already divide them or the language has spaces.
    """
    unspaced = script_of(language) == Script.HAN if language else True
    unspaced = unspaced and not _has_spaced_chinese(text)
    for match in _compiled(_WORD).finditer(text):
        start, end = match.span()
        if unspaced and match["han"] and end - start > 1:
            for word in _jieba().cut(match["han"]):
                yield start, start + len(word)
                start += len(word)
        else:
            yield start, end


def split_words(text: str, language: str | None = None) -> list[str]:
    return [text[start:end] for start, end in word_spans(text, language)]


def _has_spaced_chinese(text: str) -> bool:
    """Words average under two characters. A headline with a space or two has longer runs."""
    sample = text[:2000]
    runs = _HAN_RUN.findall(sample)
    return sum(map(len, runs)) <= 3 * len(runs) <= 6 * len(_SPACED_HAN.findall(sample))


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def plain_tokens(text: str) -> list[str]:
    """Han characters and runs of other letters or digits, with case and width folded."""
    if text.isascii():
        return text.translate(_ASCII_FOLD).split()
    return _compiled(_PLAIN_TOKEN).findall(unicodedata.normalize("NFKC", text).lower())


def plain_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where those tokens lie, before any folding."""
    return (match.span() for match in _compiled(_PLAIN_TOKEN).finditer(text))


def join_words(words: Iterable[str]) -> str:
    """Put spaces where a writer would: none in Chinese, and none inside punctuation."""
    pieces: list[str] = []
    open_quotes: set[str] = set()
    attach_next = True
    for word in words:
        closes = word[0] in _NO_SPACE_BEFORE or re.fullmatch(_CLITIC, word) is not None
        opens = word[-1] in _NO_SPACE_AFTER
        if word in ('"', "'"):
            possessive = word == "'" and not attach_next and pieces[-1].endswith("s")
            closes = word in open_quotes or possessive
            opens = not closes
            open_quotes = open_quotes | {word} if opens else open_quotes - {word}
        if not (attach_next or closes or _UNSPACED.match(word[0])):
            pieces.append(" ")
        pieces.append(word)
        attach_next = opens or _UNSPACED.match(word[-1]) is not None
    return "".join(pieces)
