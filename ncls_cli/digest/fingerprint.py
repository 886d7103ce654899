"""A few hashes of a document, which are enough to tell whether another is a reprint of it.

Seen files store these, so a change in what is hashed needs a new version of their format.
"""

import hashlib
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ncls_cli.digest.furniture import Line, story_lines
from ncls_cli.jsonl import Record
from ncls_cli.records import get_text
from ncls_cli.text.normalization import normalize
from ncls_cli.text.numerals import find_numerals
from ncls_cli.text.words import plain_tokens

LEAST_SHARED = 0.75  # of a reprint's phrases; benchmarks/reprints.py shows what others would do
MOST_PHRASES = 512

_MOST_GROWTH = 1.1  # a text that has grown more than this is an update
_PHRASE_TOKENS = 4
_CONTEXT_TOKENS, _CONTEXT_CHARACTERS = 3, 60
_FEWEST_COMPARED = 32  # with a smaller sample of a long text's phrases, a match may be chance
_ANYWHERE = "anywhere"
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Fingerprint:
    text: bytes  # a SHA-256 hash, the same only for the same text
    size: int  # the story's words, or Chinese characters
    phrases: np.ndarray  # the lowest hashes of its runs of tokens, in order: a bottom-k MinHash
    figures: np.ndarray  # in order, each the hash of a context and then of a value, in 32 bits each

    def tells_all_of(self, other: "Fingerprint") -> bool:
        """Whether the other is this story again, with little new text and no other figure."""
        if not 0 < other.size <= _MOST_GROWTH * self.size:
            return False
        if self.text == other.text:
            return True
        return self.share_of(other) >= LEAST_SHARED and self._has_figures_of(other)

    def share_of(self, other: "Fingerprint") -> float:
        """Estimate how many of the other's phrases this one has."""
        compared = other.phrases
        if len(self.phrases) == MOST_PHRASES:  # of higher hashes, nothing is known
            compared = compared[compared <= self.phrases[-1]]
        if len(compared) < min(_FEWEST_COMPARED, len(other.phrases)):
            return 0.0
        return len(np.intersect1d(compared, self.phrases, assume_unique=True)) / len(compared)

    def _has_figures_of(self, other: "Fingerprint") -> bool:
        missing = np.setdiff1d(other.figures, self.figures, assume_unique=True)
        contexts = np.append(self.figures >> 32, np.uint64(_hash(_ANYWHERE)))
        return not np.isin(missing >> 32, contexts).any()


def text_hash(text: str) -> bytes:
    """Spacing and invisible characters make no difference to it."""
    plain = " ".join(normalize(text).split())
    return hashlib.sha256(plain.encode("utf-8", "surrogatepass")).digest()


def take_fingerprint(record: Record, text_field: str) -> Fingerprint:
    text = get_text(record, text_field)
    lines = story_lines(text, record.get("roles"))
    tokens = plain_tokens("\n".join(line.text for line in lines))
    figures = {
        _hash(context) << 32 | _hash(value) for line in lines for context, value in _figures(line)
    }
    return Fingerprint(
        text_hash(text), len(tokens), _lowest_phrases(tokens), np.array(sorted(figures), "<u8")
    )


def _hash(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))


def _lowest_phrases(tokens: Sequence[str]) -> np.ndarray:
    hashes = np.fromiter(map(_hash, tokens), np.uint64, len(tokens))
    length = min(_PHRASE_TOKENS, len(tokens))
    phrases = np.zeros(len(tokens) - length + 1 if tokens else 0, np.uint64)
    for offset in range(length):
        phrases = (phrases ^ hashes[offset : offset + len(phrases)]) * _MIXER
    return np.unique(phrases >> 32)[:MOST_PHRASES].astype("<u4")


def _figures(line: Line) -> Iterator[tuple[str, str]]:
    """Each value with the words before it, and with those after it.

    These show a changed figure even where the story has the old value somewhere else. A figure
    of the running text is listed once more without them, in case its sentence was reworded.
    """
    text = line.text
    numerals = list(find_numerals(text))
    for place, numeral in enumerate(numerals):
        start = numerals[place - 1].end if place else 0
        end = numerals[place + 1].start if place + 1 < len(numerals) else len(text)
        before = text[max(start, numeral.start - _CONTEXT_CHARACTERS) : numeral.start]
        after = text[numeral.end : min(end, numeral.end + _CONTEXT_CHARACTERS)]
        value = f"{numeral.value:.15g}"
        qualified = " ".join([value, *_qualifiers(before, after)])
        yield " ".join([*plain_tokens(before)[-_CONTEXT_TOKENS:], "#"]), qualified
        yield " ".join(["#", *plain_tokens(after)[:_CONTEXT_TOKENS]]), qualified
        is_mere_word = numeral.in_words and numeral.value == 1  # as in "no one" and 一些
        if line.is_prose and not is_mere_word:
            yield _ANYWHERE, value


def _qualifiers(before: str, after: str) -> list[str]:
    """What stands beside a number and changes its meaning."""
    return re.findall(r"(?<![A-Za-z\d])[-−]$|[$€£¥]$", before)
