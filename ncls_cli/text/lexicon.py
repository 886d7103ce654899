"""IBM Model 1 in both directions (Brown et al. 1993), in sorted arrays."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ncls_cli.batching import batched_by_size

log = logging.getLogger(__name__)

MAX_WORD_PAIRS = 100_000_000  # that training looks at, each in 4 bytes and a share of the table
FLOOR = 1e-5  # the probability of a pair that the table lacks

_EMPTY = ""  # the word with id 0, which stands in every text and explains what no other does
_BATCH_WORD_PAIRS = 2_000_000

Tokens = Sequence[str]
Ids = tuple[list[int], list[int]]


@dataclass(frozen=True)
class Lexicon:
    ids: dict[str, int]  # of the words of both sides
    keys: np.ndarray  # sorted: a source word's id, shifted, and a target word's
    probabilities: np.ndarray  # (2, keys): of target given source, and of source given target

    def tables(self, source: Tokens, target: Tokens) -> np.ndarray:
        """Both probabilities as (2, 1 + source, 1 + target), with the empty word first."""
        unknown = len(self.ids)
        keys = _keys(*([0, *(self.ids.get(w, unknown) for w in side)] for side in (source, target)))
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.probabilities[:, places], 0).clip(FLOOR)


@dataclass(frozen=True)
class Alignment:
    """Model 1's estimates, for each two words that have stood in one pair."""

    keys: np.ndarray  # as a Lexicon's
    probabilities: np.ndarray
    meetings: np.ndarray  # how often they have


def train_lexicon(pairs: Iterable[tuple[Tokens, Tokens]]) -> Lexicon:
    """Train on the first pairs, up to MAX_WORD_PAIRS. With none, all probabilities are equal."""
    ids = {_EMPTY: 0}
    found = align(_numbered(pairs, ids))
    kept = (found.probabilities.max(axis=0) > FLOOR) | (found.keys == 0)
    return Lexicon(ids, found.keys[kept], found.probabilities.compress(kept, axis=1))


def align(pairs: Iterable[Ids], rounds: int = 5) -> Alignment:
    """Estimate Model 1 in both directions by EM. Each side begins with 0, the empty word."""
    groups = batched_by_size(pairs, lambda pair: len(pair[0]) * len(pair[1]), _BATCH_WORD_PAIRS)
    batches = [_Batch(group) for group in groups]
    keys = _sorted_set(np.concatenate([[0], *(batch.keys for batch in batches)]))
    meetings = np.zeros(len(keys), np.int32)
    for batch in batches:
        batch.keys = np.searchsorted(keys, batch.keys).astype(np.int32)
        meetings[batch.keys] += batch.meetings()
    sources, targets = keys >> 32, keys & 0xFFFFFFFF
    tables = []
    for side, given, written in ((1, sources, targets), (0, targets, sources)):
        table = (written != 0).astype(float)
        for _ in range(rounds):
            counts = np.zeros(len(keys))
            for batch in batches:
                counts[batch.keys] += batch.expected_counts(table[batch.keys], side)
            table = counts / np.bincount(given, counts).clip(1e-300)[given]
        tables.append(table.astype(np.float32))
    return Alignment(keys, np.stack(tables), meetings)


def _keys(source: list[int], target: list[int]) -> np.ndarray:
    return np.array(source, np.int64)[:, None] << 32 | np.array(target, np.int64)


def _sorted_set(values: np.ndarray) -> np.ndarray:
    values.sort()  # np.unique would hash, at several times the cost
    return values[np.diff(values, prepend=-1) > 0]


def _numbered(pairs: Iterable[tuple[Tokens, Tokens]], ids: dict[str, int]) -> Iterator[Ids]:
    total = 0
    for count, pair in enumerate(pairs):
        total += (len(pair[0]) + 1) * (len(pair[1]) + 1)
        if total > MAX_WORD_PAIRS:
            log.warning(
                "the lexicon is trained on only the first %d pairs, because they reach its size "
                "limit",
                count,
            )
            break
        source, target = ([0, *(ids.setdefault(word, len(ids)) for word in side)] for side in pair)
        yield source, target


class _Batch:
    """A cell for each source word of a pair with each of its target words, row after row."""

    def __init__(self, pairs: list[Ids]) -> None:
        cells = np.concatenate([_keys(*pair).ravel() for pair in pairs])
        self.keys, inverse = np.unique(cells, return_inverse=True)
        self._cells = inverse.astype(np.int32)  # places in `keys`
        heights, widths = np.array([(len(source), len(target)) for source, target in pairs]).T
        self._widths = widths.repeat(heights)  # of each row
        first_columns = (widths.cumsum() - widths).repeat(heights)
        self._shifts = self._widths.cumsum() - self._widths - first_columns  # cell less column

    def meetings(self) -> np.ndarray:
        return np.bincount(self._cells).astype(np.int32)

    def expected_counts(self, probabilities: np.ndarray, side: int) -> np.ndarray:
        """Each word of one side is shared out among the words that might have given it."""
        if side:
            words = np.arange(len(self._cells)) - self._shifts.repeat(self._widths)
        else:
            words = np.arange(len(self._widths)).repeat(self._widths)
        shares = probabilities[self._cells]
        shares /= np.bincount(words, shares).clip(1e-300)[words]
        return np.bincount(self._cells, shares, len(self.keys))
