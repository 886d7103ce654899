"""Words: cutting text into them (jieba for Chinese), and joining them into natural text."""

import logging
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import HAN, HAN_RUN, UNSPACED, WIDE_PUNCTUATION, Script, script_of

# Python's \w leaves out combining marks: accents, and the vowel signs of many scripts.
_MARKS = "".join(
    chr(code)
    for code in (*range(0x300, 0x1E00), 0x3099, 0x309A)
    if unicodedata.category(chr(code)) in ("Mn", "Mc")
)
_KANA = "\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3005"
# The letters of Thai, Lao, Burmese and Khmer, in which spaces between words are optional.
_LOOSE = "\u0e01-\u0e46\u0e81-\u0ec6\u1000-\u103f\u1780-\u17b3"
_LONGEST_MEAN_WORD = 6  # letters; where runs are longer, the spaces are between phrases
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
_SINGLE = f"{HAN}{_KANA}"
_PLAIN_TOKEN = rf"[{_SINGLE}]|[^\W_{_SINGLE}](?:[^\W_{_SINGLE}]++|[{_MARKS}]++)*+"
_LOOSE_LETTER = re.compile(f"[{_LOOSE}]")
_ASCII_FOLD = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
_SPACED_HAN = re.compile(f"[{HAN}] +(?=[{HAN}{WIDE_PUNCTUATION}])")
_NO_SPACE_BEFORE = frozenset(".,;:!?%)]}”’»…—")
_NO_SPACE_AFTER = frozenset("([{“‘«$£€¥#—")

_compiled = cache(re.compile)


@cache
def load_jieba() -> Any:
    """Import jieba on first use, with its messages silenced."""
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
            for word in load_jieba().cut(match["han"]):
                yield start, start + len(word)
                start += len(word)
        else:
            yield start, end


def split_words(text: str, language: str | None = None) -> list[str]:
    """Cut a text into words and punctuation marks, as `word_spans` finds them."""
    return [text[start:end] for start, end in word_spans(text, language)]


def _has_spaced_chinese(text: str) -> bool:
    """Words average under two characters. A headline with a space or two has longer runs."""
    sample = text[:2000]
    runs = HAN_RUN.findall(sample)
    return sum(map(len, runs)) <= 3 * len(runs) <= 6 * len(_SPACED_HAN.findall(sample))


def has_words(text: str) -> bool:
    """Whether the text has any letter or digit."""
    return any(map(str.isalnum, text))


def plain_tokens(text: str) -> list[str]:
    """Han characters, kana and runs of other letters or digits, with case and width folded."""
    if text.isascii():
        return text.translate(_ASCII_FOLD).split()
    tokens = _compiled(_PLAIN_TOKEN).findall(fold_width(text).lower())
    return _by_letter_unless_spaced(tokens) if _LOOSE_LETTER.search(text) else tokens


def fold_width(text: str) -> str:
    """Normalize the text, and make full-width punctuation ASCII too."""
    return unicodedata.normalize("NFKC", normalize(text))


def _by_letter_unless_spaced(tokens: list[str]) -> list[str]:
    letters = _compiled(rf"[{_LOOSE}][{_MARKS}]*+|[^{_LOOSE}]++")
    runs = {token: letters.findall(token) for token in tokens if _LOOSE_LETTER.search(token)}
    lengths = [len(runs[token]) for token in tokens if token in runs]
    if len(lengths) > 1 and sum(lengths) <= _LONGEST_MEAN_WORD * len(lengths):
        return tokens
    return [letter for token in tokens for letter in runs.get(token, [token])]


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
        if not (attach_next or closes or UNSPACED.match(word[0])):
            pieces.append(" ")
        pieces.append(word)
        attach_next = opens or UNSPACED.match(word[-1]) is not None
    return "".join(pieces)
