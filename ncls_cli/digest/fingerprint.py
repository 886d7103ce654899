"""A few hashes of a document, which are enough to tell whether another is a reprint of it.

Seen files store these, so another way of hashing needs a new version of their format.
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
from ncls_cli.text.measures import unit_beside, units_of
from ncls_cli.text.normalization import normalize
from ncls_cli.text.numerals import Numeral, find_numerals
from ncls_cli.text.words import plain_tokens

LEAST_SHARED = 0.75  # of a reprint's phrases
MOST_PHRASES = 512

_MOST_GROWTH = 1.1  # a text that has grown more than this is an update
_LONGEST_BRIEF = 120  # tokens
_LONGEST_EXCERPT = 0.7  # as a share of the whole
_PHRASE_TOKENS, _OPENING_TOKENS = 4, 80
_CONTEXT_TOKENS, _CONTEXT_CHARACTERS = 3, 60
_FEWEST_COMPARED = 32  # with a smaller sample of a long text's phrases, a match may be chance
_ANYWHERE = "anywhere"
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]++(?: [A-Z][a-z]++)*+")
_SIGN = re.compile(r"(?<![A-Za-z\d])[-−][$€£¥]?$")
_MONTH = re.compile(r"\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")
_LONGEST_MONTH = 10  # characters, with its space
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Fingerprint:
    text: bytes  # a SHA-256 hash, the same only for the same text
    size: int  # the story's words, or Chinese characters
    subject: int  # the hash of the run of tokens that its first sentence begins with
    phrases: np.ndarray  # the lowest hashes of its runs of tokens, in order: a bottom-k MinHash
    opening: np.ndarray  # the hashes of its first runs
    facts: np.ndarray  # in order, each the hash of a context and then of a value, in 32 bits each

    @property
    def figures(self) -> np.ndarray:
        """The hashes of the values in its running text, in order."""
        return self.facts[self.facts >> 32 == _hash(_ANYWHERE)].astype("<u4")

    def tells_all_of(self, other: "Fingerprint") -> bool:
        """Whether the other is this story again, with little new text and no other fact."""
        if not 0 < other.size <= _MOST_GROWTH * self.size:
            return False
        if self.text == other.text:
            return True
        if self.share_of(other) < LEAST_SHARED:
            return False
        if other.size <= _LONGEST_BRIEF and not (
            self._has_subject_of(other) or other._has_subject_of(self)
        ):
            return False
        is_excerpt = other.size < _LONGEST_EXCERPT * self.size
        return self._has_facts_of(other) and (not is_excerpt or other._has_opening_of(self))

    def share_of(self, other: "Fingerprint") -> float:
        """Estimate how many of the other's phrases this one has."""
        shared, compared = self._count_among(other.phrases)
        return shared / compared if compared >= min(_FEWEST_COMPARED, len(other.phrases)) else 0.0

    def _count_among(self, phrases: np.ndarray) -> tuple[int, int]:
        """How many of these it has, and of how many that can be known."""
        if len(self.phrases) == MOST_PHRASES:
            phrases = phrases[phrases <= self.phrases[-1]]
        return len(np.intersect1d(phrases, self.phrases, assume_unique=True)), len(phrases)

    def _has_subject_of(self, other: "Fingerprint") -> bool:
        """Two companies' announcements may differ in nothing but the name that they begin with."""
        return other.subject in self.opening or other.subject in self.phrases

    def _has_opening_of(self, other: "Fingerprint") -> bool:
        """Editors cut from the end. A piece from further in may be one story of a round-up."""
        shared, compared = self._count_among(other.opening)
        return 2 * shared >= min(compared, len(self.phrases))

    def _has_facts_of(self, other: "Fingerprint") -> bool:
        missing = np.setdiff1d(other.facts, self.facts, assume_unique=True)
        contexts = np.append(self.facts >> 32, np.uint64(_hash(_ANYWHERE)))
        return not np.isin(missing >> 32, contexts).any()


def text_hash(text: str) -> bytes:
    """Spacing and invisible characters make no difference to it."""
    plain = " ".join(normalize(text).split())
    return hashlib.sha256(plain.encode("utf-8", "surrogatepass")).digest()


def take_fingerprint(record: Record, text_field: str) -> Fingerprint:
    text = get_text(record, text_field)
    lines = story_lines(text, record.get("roles"))
    tokens = plain_tokens("\n".join(line.text for line in lines))
    prose = next((line.text for line in lines if line.is_prose), lines[0].text)
    subject = _lowest_phrases(plain_tokens(prose)[:_PHRASE_TOKENS])
    facts = {
        _hash(context) << 32 | _hash(value)
        for line in lines
        for context, value in (*_figures(line), *_names(line))
    }
    return Fingerprint(
        text=text_hash(text),
        size=len(tokens),
        subject=int(subject[0]) if len(subject) else 0,
        phrases=_lowest_phrases(tokens),
        opening=_lowest_phrases(tokens[:_OPENING_TOKENS]),
        facts=np.array(sorted(facts), "<u8"),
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
        qualified = " ".join([value, *_qualifiers(text, numeral)])
        yield " ".join([*plain_tokens(before)[-_CONTEXT_TOKENS:], "#"]), qualified
        yield " ".join(["#", *plain_tokens(after)[:_CONTEXT_TOKENS]]), qualified
        is_mere_word = numeral.in_words and numeral.value == 1  # as in "no one" and 一些
        if line.is_prose and not is_mere_word:
            yield _ANYWHERE, value


def _names(line: Line) -> Iterator[tuple[str, str]]:
    """Each name inside an English sentence, with the words on both sides of it."""
    for name in _NAME.finditer(line.text if line.is_prose else ""):
        before = plain_tokens(line.text[max(0, name.start() - _CONTEXT_CHARACTERS) : name.start()])
        after = plain_tokens(line.text[name.end() : name.end() + _CONTEXT_CHARACTERS])
        yield " ".join([*before[-_CONTEXT_TOKENS:], "@", *after[:1]]), name[0]


def _qualifiers(text: str, numeral: Numeral) -> list[str]:
    """What stands beside a number and changes its meaning: a sign, a unit or a month."""
    start, end = numeral.start, numeral.end
    unit = unit_beside(text, start, end)
    units = units_of(unit.spelling) if unit else ()
    found = sorted(f"{each.size:g} {each.dimension}" for each in units)
    if _SIGN.search(text, max(0, start - 2), start):
        found.append("-")
    beside = text[max(0, start - _LONGEST_MONTH) : end + _LONGEST_MONTH]
    return found + _MONTH.findall(beside)
