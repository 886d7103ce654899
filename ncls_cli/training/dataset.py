"""Tokenised examples: sources, and beside them the targets of one or more tasks."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.store import Store
from ncls_cli.text.vocabulary import EOS, HIGH_UNKNOWN_RATE
from ncls_cli.training.sequences import Column, Sequences, encode_column

log = logging.getLogger(__name__)

_COUNTED_TOKENS = 5_000_000


@dataclass
class Dataset:
    source: Sequences
    targets: dict[str, Sequences]  # by task

    def __len__(self) -> int:
        return len(self.source.lengths)

    def label_counts(self, task: str, size: int) -> np.ndarray:
        """About how often the task writes each token of a vocabulary of this size."""
        tokens = self.targets[task].tokens
        stride = 1 + len(tokens) // _COUNTED_TOKENS
        counts = stride * np.bincount(tokens[::stride], minlength=size)
        counts[EOS] = len(self)
        return counts

    def spread(self, count: int) -> "Dataset":
        """At most this many examples, evenly spaced, because a file may be sorted."""
        count = min(count, len(self))
        rows = np.arange(count) * len(self) // count

        def some(side: Sequences) -> Sequences:
            return replace(side, offsets=side.offsets[rows], lengths=side.lengths[rows])

        return Dataset(some(self.source), {name: some(t) for name, t in self.targets.items()})


def tokenise(
    name: str, source: Column, targets: Mapping[str, Column], parallel: bool, store: Store
) -> Dataset:
    """Encode the columns, and say what is lost.

    Long texts are truncated, but a `parallel` pair is skipped: its halves would no longer match.
    """
    columns = [source, *targets.values()]
    encoded = [encode_column(column, store) for column in columns]
    lengths = np.array([sequences.lengths for sequences in encoded])  # (columns, records)
    limits = np.array([column.limit for column in columns])[:, None]
    empty = (lengths == 0).any(axis=0)
    overlong = (lengths > limits).any(axis=0) & ~empty & parallel
    kept = ~(empty | overlong)
    for skipped, why in ((empty, "have an empty text"), (overlong, "are over a length limit")):
        if skipped.any():
            log.warning("%s: skipped %d of %d pairs that %s", name, skipped.sum(), len(kept), why)
    if not kept.any():
        raise NclsError(f"{name}: no usable pairs")
    for column, sequences in zip(columns, encoded, strict=True):
        where = f'{name}: "{column.field}"'
        if truncated := (sequences.lengths[kept] > column.limit).sum():
            message = "%s was truncated to %d tokens in %d of %d records"
            log.warning(message, where, column.limit, truncated, kept.sum())
        if sequences.unknown_rate > HIGH_UNKNOWN_RATE:
            log.warning("%s has %.1f%% unknown tokens", where, 100 * sequences.unknown_rate)
        sequences.offsets = sequences.offsets[kept]
        sequences.lengths = sequences.lengths[kept].clip(max=column.limit)
    return Dataset(encoded[0], dict(zip(targets, encoded[1:], strict=True)))
