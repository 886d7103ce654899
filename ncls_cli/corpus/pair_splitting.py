"""Splitting long translation pairs in two, again and again, where the halves correspond best.

The score of a cut is IBM Model 1 of both halves in both directions (Xu et al. 2005), with a
preference for punctuation, and for halves whose lengths are in the proportion of the whole.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, tee

import numpy as np

from ncls_cli.errors import BadRecord
from ncls_cli.jsonl import Record
from ncls_cli.records import Source, get_text
from ncls_cli.text.criteria import STRONG, Words
from ncls_cli.text.lexicon import Lexicon, train_lexicon
from ncls_cli.text.words import has_words

log = logging.getLogger(__name__)

MAX_WORDS = 5000  # on a side, because every word is compared with every other

_MAX_CHARACTERS = 25 * MAX_WORDS
# In nats. A cut gains this much on each side for no mark, a weak one and a strong one.
_MARK_BONUS = np.array([0.0, 5.0, 15.0])
_LENGTH_VARIANCE = 2.0  # of a half's length about its due share, for each word
_LONG_SPAN = 256  # in words and marks
_SMOOTHING = 1e-3  # keeps a word with no likely partner from deciding a cut


class _Side:
    def __init__(self, text: str, language: str | None) -> None:
        words = Words(text[: _MAX_CHARACTERS + 1], language)
        if len(words.starts) > MAX_WORDS or len(text) > _MAX_CHARACTERS:
            limit = f"{MAX_WORDS:,} words or {_MAX_CHARACTERS:,} characters"
            raise BadRecord(f"a side of the pair is over the limit of {limit}")
        self._text, self._starts = text, [*words.starts, len(text)]
        spaced = [text[start:end] for start, end in pairwise(self._starts)]
        self.tokens = [each.strip().lower() for each in spaced]
        marks = np.where([False, *("\n" in each for each in spaced)], STRONG, words.marks)
        self.bonuses = _MARK_BONUS[marks]  # by the number of words before a cut
        self._worded = np.cumsum([0, *map(has_words, self.tokens)])

    def text(self, span: range) -> str:
        return self._text[self._starts[span.start] : self._starts[span.stop]].strip()

    def cut_scores(self, span: range) -> np.ndarray:
        """For each cut, both ends included. No half may be without a word."""
        places = slice(span.start, span.stop + 1)
        worded = self._worded[places]
        # Each cut compares all the span's words, so shaving a long one by ones would be cubic.
        margin = (worded[-1] - worded[0]) // 8 if len(span) > _LONG_SPAN else 0
        allowed = (worded > worded[0] + margin) & (worded < worded[-1] - margin)
        return np.where(allowed, self.bonuses[places], -np.inf)


@dataclass
class PairSplitter:
    source_field: str
    target_field: str
    length: int
    source_lang: str | None = None
    target_lang: str | None = None

    def split(self, source: Source, training: Source | None) -> Iterator[list[Record]]:
        """The pieces of each record. With nothing to train on, the first records are read ahead."""
        pairs = source.read(self._parse_unnumbered)
        if training:
            examples = training.read(self._parse)
        else:
            pairs, examples = tee(pairs)
        lexicon = train_lexicon((one.tokens, other.tokens) for _, one, other in examples)
        del examples  # or else tee would keep every later record for it
        unsplit = 0
        for record, one, other in pairs:
            spans = list(_spans(one, other, lexicon, self.length))
            unsplit += sum(max(map(len, pair)) > self.length for pair in spans)
            yield [
                record
                | {self.source_field: one.text(a), self.target_field: other.text(b), "part": part}
                for part, (a, b) in enumerate(spans, 1)
            ]
        if unsplit:
            log.warning(
                "pairs left longer than --len, because one side has under two words: %d", unsplit
            )

    def _parse(self, record: Record) -> tuple[Record, _Side, _Side]:
        one = get_text(record, self.source_field, "--source-field")
        other = get_text(record, self.target_field, "--target-field")
        return record, _Side(one, self.source_lang), _Side(other, self.target_lang)

    def _parse_unnumbered(self, record: Record) -> tuple[Record, _Side, _Side]:
        if "part" in record:
            raise BadRecord('"part" would be overwritten; rename it with ncls import --map')
        return self._parse(record)


def _spans(
    one: _Side, other: _Side, lexicon: Lexicon, length: int
) -> Iterator[tuple[range, range]]:
    waiting = [(range(len(one.tokens)), range(len(other.tokens)))]
    tables = None
    while waiting:
        rows, columns = waiting.pop()
        down, across = one.cut_scores(rows), other.cut_scores(columns)
        if max(len(rows), len(columns)) <= length or np.isinf(down.max() + across.max()):
            yield rows, columns
            continue
        if tables is None:
            tables = lexicon.tables(one.tokens, other.tokens)[:, 1:, 1:] + _SMOOTHING
        forward, backward = tables[:, rows.start : rows.stop, columns.start : columns.stop]
        scores = _halves(forward) + _halves(backward.T).T + _proportion(len(rows), len(columns))
        row, column = divmod(int((scores + down[:, None] + across).argmax()), len(across))
        waiting += [(rows[row:], columns[column:]), (rows[:row], columns[:column])]


def _halves(table: np.ndarray) -> np.ndarray:
    """From (given, written) word probabilities, the log probability of both halves at each cut."""

    def first_half(table: np.ndarray) -> np.ndarray:
        means = table.cumsum(axis=0) / np.arange(1, len(table) + 1, dtype=table.dtype)[:, None]
        return np.pad(np.log(means).cumsum(axis=1), ((1, 0), (1, 0)))

    return first_half(table) + first_half(table[::-1, ::-1])[::-1, ::-1]


def _proportion(height: int, width: int) -> np.ndarray:
    """The log probability of each cut if the lengths drift apart as a random walk does."""
    down, across = (np.linspace(0, 1, size + 1, dtype=np.float32) for size in (height, width))
    middle, words = (down[:, None] + across) / 2, (height + width) / 2
    variance = _LENGTH_VARIANCE * (words * middle * (1 - middle) + 1)
    return -((words * (down[:, None] - across)) ** 2) / (2 * variance)
