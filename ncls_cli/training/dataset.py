"""Tokenised examples: sources, and beside them the targets of one or more tasks."""

import logging
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.text.vocabulary import HIGH_UNKNOWN_RATE, UNK, Tokenizer

log = logging.getLogger(__name__)


@dataclass
class Sequences:
    """Many lists of token ids in one flat array."""

    tokens: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, lists: Iterable[list[int]]) -> "Sequences":
        tokens, counts = array("i"), array("q")
        for ids in lists:
            tokens.extend(ids)
            counts.append(len(ids))
        lengths = np.array(counts)
        return cls(np.frombuffer(tokens, dtype=np.intc), lengths.cumsum() - lengths, lengths)


@dataclass
class Dataset:
    source: Sequences
    targets: dict[str, Sequences]  # by task

    def __len__(self) -> int:
        return len(self.source.lengths)


@dataclass
class Column:
    """One field of every record, and how a model is to read it."""

    field: str
    texts: list[str]
    tokenizer: Tokenizer
    limit: int


def tokenise(
    name: str, source: Column, targets: Mapping[str, Column], parallel: bool = False
) -> Dataset:
    """Encode the columns, and say what is lost.

    Long texts are truncated, but a `parallel` pair is skipped: its halves would no longer match.
    """
    columns = [source, *targets.values()]
    encoded = [
        Sequences.of(column.tokenizer.encode(text, column.limit) for text in column.texts)
        for column in columns
    ]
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
        if (unknown := (sequences.tokens == UNK).mean()) > HIGH_UNKNOWN_RATE:
            log.warning("%s has %.1f%% unknown tokens", where, 100 * unknown)
        sequences.offsets = sequences.offsets[kept]
        sequences.lengths = sequences.lengths[kept].clip(max=column.limit)
    return Dataset(encoded[0], dict(zip(targets, encoded[1:], strict=True)))
