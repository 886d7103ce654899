"""A column of texts as token ids: encoded once, on all cores, and then mapped from disk."""

import hashlib
import json
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.store import Store
from ncls_cli.text.vocabulary import PAD, UNK, Tokenizer
from ncls_cli.training.texts import Texts

log = logging.getLogger(__name__)

Encoded = tuple[np.ndarray, np.ndarray]  # the ids end to end, and each text's count

_SPANS_A_PROCESS = 4  # for less, starting it costs more than it saves
_MOST_PROCESSES = 16


@dataclass
class Sequences:
    """Many lists of token ids in one flat array."""

    tokens: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray
    unknown_rate: float

    def digest(self) -> str:
        digest = hashlib.sha256()
        for array in (self.tokens, self.offsets, self.lengths):
            digest.update(array.data)
        return digest.hexdigest()

    def row(self, index: int) -> list[int]:
        return self.tokens[self.offsets[index] :][: self.lengths[index]].tolist()


@dataclass(frozen=True)
class Column:
    """One field of every record, and how a model is to read it."""

    field: str
    texts: Texts
    vocabulary: str  # its name in the model folder
    tokenizer: Tokenizer
    limit: int

    @property
    def dtype(self) -> str:
        return "<u2" if len(self.tokenizer) <= 2**16 else "<u4"

    def encode(self, span: range) -> Encoded:
        lists = [self.tokenizer.encode(text, self.limit) for text in self.texts.read(span)]
        ids = np.fromiter(chain.from_iterable(lists), self.dtype)
        return ids, np.fromiter(map(len, lists), "<i4")


def tokenizer_digests(tokenizer: Tokenizer, name: str) -> list[tuple[str, str]]:
    files = tokenizer.files(name)
    return [(file, hashlib.sha256(files[file]).hexdigest()) for file in sorted(files)]


def encode_column(column: Column, store: Store) -> Sequences:
    """A text over the limit keeps one token more than it, to show that it is."""
    tokenizer = tokenizer_digests(column.tokenizer, column.vocabulary)
    made_from = [column.texts.digest, tokenizer, column.limit]
    entry = store.entry("tokens", made_from, partial(_write, column))
    tokens = np.asarray(np.memmap(entry / "ids", column.dtype, "r"))
    lengths = np.fromfile(entry / "lengths", "<i4")
    unknown = json.loads((entry / "counts.json").read_bytes())["unknown"]
    offsets = lengths.cumsum(dtype=np.int64) - lengths
    return Sequences(tokens, offsets, lengths, unknown / len(tokens))


def _write(column: Column, folder: Path) -> None:
    unknown = 0
    with (
        _encoding(column) as pieces,
        (folder / "ids").open("wb") as ids_file,
        (folder / "lengths").open("wb") as lengths_file,
    ):
        for ids, lengths in pieces:
            ids_file.write(ids.tobytes())
            lengths_file.write(lengths.tobytes())
            unknown += int((ids == UNK).sum())
        ids_file.write(np.array(PAD, column.dtype).tobytes())  # an empty file cannot be mapped
    (folder / "counts.json").write_text(json.dumps({"unknown": unknown}))


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _encoding(column: Column) -> Iterator[Iterator[Encoded]]:
    spans = column.texts.spans()
    processes = min(count_cores(), _MOST_PROCESSES, len(spans) // _SPANS_A_PROCESS)
    if processes < 2:
        yield map(column.encode, spans)
        return
    log.info('tokenising "%s" of %d records', column.field, len(column.texts))
    # A forked process would inherit torch's threads, and the lock on the model folder.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(processes, context, _start_helper, (column,))
    try:
        yield pool.map(_encode_in_helper, spans)
    except BrokenProcessPool:
        raise NclsError("a tokenising process was killed; is memory short?") from None
    finally:
        pool.shutdown(cancel_futures=True)


_helpers_column: Column


def _start_helper(column: Column) -> None:
    global _helpers_column
    _helpers_column = column
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _encode_in_helper(span: range) -> Encoded:
    return _helpers_column.encode(span)
