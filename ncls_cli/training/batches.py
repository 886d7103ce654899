"""Batches of like lengths, sized by token count, in an order that a seed and a counter decide."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ncls_cli.model.config import TaskConfig
from ncls_cli.text.vocabulary import EOS, PAD
from ncls_cli.training.dataset import Dataset, Sequences


@dataclass
class Target:
    decoder: str
    inputs: Tensor  # (batch, length): the task's start tokens, then the text
    places: Tensor  # (tokens,): where in the flattened inputs a prediction is scored
    labels: Tensor  # (tokens,): what is to be predicted there


@dataclass
class Batch:
    source: Tensor  # (batch, length)
    targets: dict[str, Target]  # by task
    tokens: int  # on both sides, without padding


def make_batch(dataset: Dataset, rows: np.ndarray, tasks: Mapping[str, TaskConfig]) -> Batch:
    first = next(iter(tasks.values()))  # the tasks of a dataset frame its source alike
    source = _padded(dataset.source, rows, first.source_start, first.source_end)
    targets = {}
    for name, task in tasks.items():
        text = _padded(dataset.targets[name], rows, [], [EOS])
        start = torch.tensor(task.start).expand(len(rows), -1)
        # The last start token predicts the first of the text; earlier ones predict nothing.
        labels = torch.cat([torch.full_like(start[:, 1:], PAD), text], dim=1).flatten()
        places = (labels != PAD).nonzero()[:, 0]
        inputs = torch.cat([start, text[:, :-1]], dim=1)
        targets[name] = Target(task.decoder, inputs, places, labels[places])
    tokens = int((source != PAD).sum()) + sum(len(target.labels) for target in targets.values())
    return Batch(source, targets, tokens)


def _padded(sequences: Sequences, rows: np.ndarray, start: list[int], end: list[int]) -> Tensor:
    """(batch, length): the start tokens, each text, the end tokens, then padding."""
    offsets, lengths = sequences.offsets[rows, None], sequences.lengths[rows, None]
    columns = np.arange(-len(start), lengths.max() + len(end))
    padded = np.where(columns < lengths, sequences.tokens.take(offsets + columns, mode="clip"), PAD)
    padded[:, : len(start)] = start
    np.put_along_axis(padded, len(start) + lengths + np.arange(len(end)), np.array(end), axis=1)
    return torch.from_numpy(padded.astype(np.int64))


def plan_batches(
    dataset: Dataset, batch_tokens: int, rng: np.random.Generator | None = None
) -> list[np.ndarray]:
    """Every row once. No side of a batch exceeds `batch_tokens`, unless one row alone does."""
    source = dataset.source.lengths + 1
    target = np.max([sequences.lengths for sequences in dataset.targets.values()], axis=0) + 1
    ties = np.arange(len(dataset)) if rng is None else rng.permutation(len(dataset))
    order = np.lexsort((ties, np.minimum(source, target), np.maximum(source, target)))
    batches = np.split(order, list(_cuts(np.maximum(source, target)[order].tolist(), batch_tokens)))
    return batches if rng is None else [batches[index] for index in rng.permutation(len(batches))]


def _cuts(rising_lengths: Iterable[int], batch_tokens: int) -> Iterator[int]:
    start = 0
    for place, length in enumerate(rising_lengths):
        if place > start and (place - start + 1) * length > batch_tokens:
            start = place
            yield place


class BatchStream:
    """Endless shuffled epochs. `taken` is its whole state, so a run can resume from that."""

    def __init__(self, dataset: Dataset, batch_tokens: int, seed: tuple[int, ...]) -> None:
        self.dataset = dataset
        self.taken = 0
        self._batch_tokens = batch_tokens
        self._seed = seed
        self._epoch = 0
        self._plan = self._shuffle()

    @property
    def epochs(self) -> float:
        return self.taken / len(self._plan)

    def take(self, tasks: Mapping[str, TaskConfig]) -> Batch:
        # The cuts depend on the lengths alone, so every epoch has the same number of batches.
        epoch, place = divmod(self.taken, len(self._plan))
        if epoch != self._epoch:
            self._epoch = epoch
            self._plan = self._shuffle()
        self.taken += 1
        return make_batch(self.dataset, self._plan[place], tasks)

    def _shuffle(self) -> list[np.ndarray]:
        rng = np.random.default_rng([*self._seed, self._epoch])
        return plan_batches(self.dataset, self._batch_tokens, rng)
