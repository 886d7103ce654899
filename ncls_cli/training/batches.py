"""Batches of like lengths, sized by token count, in an order that a seed and a counter decide."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ncls_cli.model.config import ModelConfig, TaskConfig
from ncls_cli.text.vocabulary import EOS, PAD
from ncls_cli.training.dataset import Dataset, Sequences

_EVEN_SHARE = 0.2  # of the draws, so that a token which a task never writes still learns that


@dataclass
class Target:
    decoder: str
    inputs: Tensor  # (batch, length): the task's start tokens, then the text
    places: Tensor  # (tokens,): where in the flattened inputs a prediction is scored
    labels: Tensor  # (tokens,): what is to be predicted there
    sample: Tensor | None = None  # (vocabulary,): of the tokens in the softmax; see OutputHead


@dataclass
class Batch:
    source: Tensor  # (batch, length)
    padded: bool  # whether any of the source is padding
    targets: dict[str, Target]  # by task


@dataclass
class Selection:
    """The records of a batch, before they are dealt out and padded."""

    dataset: Dataset
    rows: np.ndarray
    tasks: Mapping[str, TaskConfig]
    seed: tuple[int, ...] = ()  # for dropout: no two batches of a run have the same

    @property
    def labels(self) -> Counter[str]:
        """How many tokens each task predicts."""
        lengths = {name: self.dataset.targets[name].lengths[self.rows] for name in self.tasks}
        return Counter({name: int(each.sum()) + len(each) for name, each in lengths.items()})

    @property
    def tokens(self) -> int:
        """On both sides, without padding."""
        frames = len(self.rows) * sum(map(len, self._frame))
        return int(self.dataset.source.lengths[self.rows].sum()) + frames + self.labels.total()

    @property
    def _frame(self) -> tuple[list[int], list[int]]:
        task = next(iter(self.tasks.values()))  # the tasks of a dataset frame its source alike
        return task.source_start, task.source_end

    def made(self, device: torch.device, part: slice = slice(None)) -> Batch:
        rows, targets = self.rows[part], {}
        for name, task in self.tasks.items():
            text = _padded(self.dataset.targets[name], rows, [], [EOS])
            start = np.tile(task.start, (len(rows), 1))
            # The last start token predicts the first of the text; earlier ones predict nothing.
            labels = np.hstack([np.full_like(start[:, 1:], PAD), text]).ravel()
            places = np.flatnonzero(labels != PAD)
            arrays = np.hstack([start, text[:, :-1]]), places, labels[places]
            targets[name] = Target(task.decoder, *(_sent(array, device) for array in arrays))
        source = _padded(self.dataset.source, rows, *self._frame)
        return Batch(_sent(source, device), bool((source == PAD).any()), targets)


def _sent(array: np.ndarray, device: torch.device) -> Tensor:
    """From pinned memory, the copy waits in a GPU's queue and the host goes on."""
    tensor = torch.from_numpy(array.astype(np.int64))
    return tensor if device.type == "cpu" else tensor.pin_memory().to(device, non_blocking=True)


def _padded(sequences: Sequences, rows: np.ndarray, start: list[int], end: list[int]) -> np.ndarray:
    """(batch, length): the start tokens, each text, the end tokens, then padding."""
    offsets, lengths = sequences.offsets[rows, None], sequences.lengths[rows, None]
    columns = np.arange(-len(start), lengths.max() + len(end))
    padded = np.where(columns < lengths, sequences.tokens.take(offsets + columns, mode="clip"), PAD)
    padded[:, : len(start)] = start
    np.put_along_axis(padded, len(start) + lengths + np.arange(len(end)), np.array(end), axis=1)
    return padded


def cut_into_batches(
    dataset: Dataset, batch_tokens: int, rng: np.random.Generator | None = None
) -> list[np.ndarray]:
    """Every row once. No side of a batch exceeds `batch_tokens`, unless one row alone does."""
    source = dataset.source.lengths + 1
    target = np.max([sequences.lengths for sequences in dataset.targets.values()], axis=0) + 1
    ties = np.arange(len(dataset)) if rng is None else rng.permutation(len(dataset))
    order = np.lexsort((ties, source - target, np.maximum(source, target)))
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

    def take(self, tasks: Mapping[str, TaskConfig]) -> Selection:
        # The cuts depend on the lengths alone, so every epoch has the same number of batches.
        epoch, place = divmod(self.taken, len(self._plan))
        if epoch != self._epoch:
            self._epoch = epoch
            self._plan = self._shuffle()
        self.taken += 1
        return Selection(self.dataset, self._plan[place], tasks, (*self._seed, self.taken))

    def _shuffle(self) -> list[np.ndarray]:
        rng = np.random.default_rng([*self._seed, self._epoch])
        return cut_into_batches(self.dataset, self._batch_tokens, rng)


class SoftmaxSampler:
    """Draws the tokens from which a softmax is estimated (after Jean et al. 2015).

    In a small network with a large vocabulary, the whole output layer is most of an update's work.
    """

    def __init__(self, config: ModelConfig, datasets: Iterable[Dataset], samples: int) -> None:
        """A token's chance grows with the root of how often the task writes it."""
        self._chances: dict[str, np.ndarray] = {}
        for dataset, name in ((each, name) for each in datasets for name in each.targets):
            size = config.network.decoders[config.tasks[name].decoder]
            if size > samples:
                roots = dataset.label_counts(name, size) ** 0.5
                shares = (1 - _EVEN_SHARE) * roots / roots.sum() + _EVEN_SHARE / size
                self._chances[name] = (samples * shares).clip(max=1).astype(np.float32)

    def draw(self, batch: Batch, seed: Sequence[int]) -> None:
        """Give each of the batch's targets its sample."""
        rng = np.random.default_rng(list(seed))
        for name, target in batch.targets.items():
            if (chances := self._chances.get(name)) is not None:
                drawn = np.where(rng.random(len(chances)) < chances, chances, 0)
                target.sample = torch.from_numpy(drawn).to(target.labels.device)
