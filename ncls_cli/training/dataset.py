"""Tokenised examples: encoded once, on all cores, and then mapped from disk.

The processes that tokenise import this module, so it must not import torch.
"""

import hashlib
import json
import logging
import multiprocessing
import os
import random
import signal
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.model.config import ModelConfig
from ncls_cli.records import Source
from ncls_cli.search.options import MAX_LENGTH
from ncls_cli.store import Store
from ncls_cli.text.glossary import Glossary
from ncls_cli.text.vocabulary import EOS, HIGH_UNKNOWN_RATE, PAD, UNK, Tokenizer
from ncls_cli.training.corpus import Corpus, Paths, Texts
from ncls_cli.training.hinting import Hinter
from ncls_cli.training.settings import Task
from ncls_cli.workers import count_cores

log = logging.getLogger(__name__)

Ids = tuple[np.ndarray, np.ndarray]  # the ids end to end, and each text's count

_SPANS_A_PROCESS = 4  # for less, starting it costs more than it saves
_MOST_PROCESSES = 16
_COUNTED_TOKENS = 5_000_000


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
    hinter: Hinter | None = None
    references: Texts | None = None  # for training, the targets that hints are chosen by

    @property
    def dtype(self) -> str:
        marks = self.hinter.task.hint_marks if self.hinter else []
        return "<u2" if max([len(self.tokenizer) - 1, *marks]) < 2**16 else "<u4"

    def encode(self, span: range) -> Ids:
        texts = self.texts.read(span)
        if self.hinter is None:
            lists = [self.tokenizer.encode(text, self.limit) for text in texts]
        else:
            references = self.references.read(span) if self.references else [None] * len(span)
            rng = random.Random(span.start)
            lists = [
                self.hinter.encode(text, reference, self.tokenizer.encode, self.limit, rng)
                for text, reference in zip(texts, references, strict=True)
            ]
        ids = np.fromiter(chain.from_iterable(lists), self.dtype)
        return ids, np.fromiter(map(len, lists), "<i4")


def tokenizer_digests(tokenizer: Tokenizer, name: str) -> list[tuple[str, str]]:
    files = tokenizer.files(name)
    return [(file, hashlib.sha256(files[file]).hexdigest()) for file in sorted(files)]


def encode_column(column: Column, store: Store) -> Sequences:
    """A text over the limit keeps one token more than it, to show that it is."""
    tokenizer = tokenizer_digests(column.tokenizer, column.vocabulary)
    made_from: list[object] = [column.texts.digest, tokenizer, column.limit]
    if column.hinter:
        made_from += [column.hinter.origins(), column.references and column.references.digest]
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


@contextmanager
def _encoding(column: Column) -> Iterator[Iterator[Ids]]:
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
        raise NclsError(
            "a tokenising process was killed, probably because memory ran out"
        ) from None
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


def _encode_in_helper(span: range) -> Ids:
    return _helpers_column.encode(span)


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


def _tokenise(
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
        raise NclsError(f"{name}: no usable pairs are left to train on")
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


def make_datasets(
    config: ModelConfig,
    vocabularies: Mapping[str, Tokenizer],
    tasks: dict[str, Task],
    corpus: Corpus,
    glossaries: Sequence[Glossary] = (),
    valid: bool = False,
) -> Iterator[Dataset]:
    """Tasks that read the same source share a dataset, and so its batches and encoder passes."""
    sharing: dict[tuple[Paths, str, int, bool, str], list[str]] = defaultdict(list)
    for name, task in tasks.items():
        own = config.tasks[name]
        # Hints are chosen by the target, so tasks with other targets read other sources.
        hinted = task.target_field if own.hint_marks else None
        frame = str((own.source_start, own.source_end, hinted))
        if paths := task.valid if valid else task.data:
            key = paths, task.source_field, own.max_source_length, task.kind == "mt", frame
            sharing[key].append(name)
    positions = config.network.learned_positions or 2 * MAX_LENGTH

    def column(paths: Paths, field: str, vocabulary: str, limit: int) -> Column:
        return Column(
            field, corpus.texts[paths][field], vocabulary, vocabularies[vocabulary], limit
        )

    for (paths, field, limit, parallel, _), names in sharing.items():
        targets = {}
        for name in names:
            task, own = tasks[name], config.tasks[name]
            room = min(task.max_target_length, positions - len(own.start))
            targets[name] = column(paths, task.target_field, own.vocabulary, room)
        source = column(paths, field, config.source_vocabulary, limit)
        if (own := config.tasks[names[0]]).hint_marks:
            terms = [p for each in glossaries for p in each.pairs(own.source_lang, own.target_lang)]
            references = None if valid else targets[names[0]].texts
            source = replace(source, hinter=Hinter(own, terms), references=references)
        yield _tokenise(Source(paths).name, source, targets, parallel, corpus.store)
