"""One update of the weights, from a group of tasks.

Each batch's rows are dealt out among the ranks, and within a rank among its workers. So an update
learns from the same records however many of either there are.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from ncls_cli.errors import NclsError
from ncls_cli.model.hardware import autocast
from ncls_cli.model.kernels import NO_DROPOUT, Dropout
from ncls_cli.model.storage import Model
from ncls_cli.model.transformer import Transformer
from ncls_cli.model.workers import Workers, count_workers
from ncls_cli.training.batches import Batch, BatchStream, Selection, SoftmaxSampler
from ncls_cli.training.dataset import Dataset
from ncls_cli.training.optimizers import Optimizers
from ncls_cli.training.ranks import Ranks
from ncls_cli.training.settings import Settings

# Each worker holds a gradient of its own, and a large network's products fill all cores anyway.
_MOST_SHARED_PARAMETERS = 150_000_000


def task_losses(
    network: Transformer, batch: Batch, smoothing: float, dropout: Dropout = NO_DROPOUT
) -> dict[str, tuple[Tensor, Tensor]]:
    """The smoothed and the plain loss of each task, from one pass of the encoder."""
    encoded = network.encoder(batch.source, dropout)
    losses = {}
    for name, target in batch.targets.items():
        decoder = network.decoder(target.decoder)
        states = decoder(target.inputs, encoded, dropout)
        source = decoder.head.read(encoded.tokens, encoded.states)
        losses[name] = decoder.head.loss(
            states, source, target.places, target.labels, smoothing, target.sample
        )
    return losses


@dataclass
class Update:
    losses: dict[str, float]  # by task: cross-entropy a token, without smoothing
    tokens: int


class Updater:
    def __init__(
        self,
        model: Model,
        datasets: Iterable[Dataset],
        weights: Mapping[str, float],
        settings: Settings,
        dtype: torch.dtype,
        ranks: Ranks,
    ) -> None:
        self.model = model
        size = sum(parameter.numel() for parameter in model.network.parameters())
        self.workers = Workers(count_workers(ranks.device) if size < _MOST_SHARED_PARAMETERS else 1)
        self.optimizers = Optimizers(model.network, settings, dtype, self.workers)
        self.streams = [
            BatchStream(dataset, settings.batch_tokens, (settings.seed, index))
            for index, dataset in enumerate(datasets)
        ]
        self._sampler = None
        if settings.softmax_samples:
            data = [stream.dataset for stream in self.streams]
            self._sampler = SoftmaxSampler(model.config, data, settings.softmax_samples)
        self._weights = weights
        self._settings = settings
        self._dtype = dtype
        self._ranks = ranks

    def update(self, group: Sequence[str], rate: float) -> Update:
        network, settings = self.model.network, self._settings
        batches = []
        for stream in self.streams:
            names = [name for name in group if name in stream.dataset.targets]
            if tasks := {name: self.model.config.tasks[name] for name in names}:
                batches += [stream.take(tasks) for _ in range(settings.accumulate)]
        losses = self.set_gradients(batches)
        norm = torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip_norm or 1e30)
        *values, finite_norm = torch.stack([*losses.values(), norm]).tolist()
        if not math.isfinite(sum(values) + finite_norm):
            raise NclsError(
                "the loss or its gradient is not finite, so training stopped before it reached "
                "the weights; try a lower --learning-rate"
            )
        self.optimizers.step(rate)  # a GPU is still at this while the next batch is made and sent
        return Update(dict(zip(losses, values, strict=True)), sum(b.tokens for b in batches))

    def set_gradients(self, batches: Sequence[Selection]) -> dict[str, Tensor]:
        """Those of the weighted sum of the tasks' losses. Returns each task's plain loss.

        A task's loss is a mean over its tokens in all the batches, however they are cut.
        """
        network, tasks = self.model.network, self.model.config.tasks
        # With None for a gradient, an idle decoder feels neither momentum nor weight decay.
        network.zero_grad(set_to_none=True)
        tokens = sum((batch.labels for batch in batches), Counter[str]())
        stacks = [network.encoder, *(network.decoder(tasks[name].decoder) for name in tokens)]
        used = [p for p in torch.nn.ModuleList(stacks).parameters() if p.requires_grad]
        first = self._ranks.own * self.workers.count
        shares = range(first, first + self.workers.count)
        sums: list[Tensor | None] = [None] * (len(used) + len(tokens))
        for found in self.workers.map(partial(self._share, batches, tokens, used), shares):
            _add(sums, found)
        blanks = [*used, *[torch.empty((), device=network.device)] * len(tokens)]
        totals = self._ranks.summed(
            [torch.zeros_like(b) if s is None else s for s, b in zip(sums, blanks, strict=True)]
        )
        for parameter, gradient in zip(used, totals, strict=False):
            parameter.grad = gradient
        return dict(zip(tokens, totals[len(used) :], strict=True))

    def _share(
        self, batches: Sequence[Selection], tokens: Counter[str], used: Sequence[Tensor], share: int
    ) -> list[Tensor | None]:
        """One worker's part of each gradient, and then of each loss."""
        network = self.model.network
        sums: list[Tensor | None] = [None] * (len(used) + len(tokens))
        for batch, rows in self._dealt(batches, share):
            if not len(batch.rows[rows]):
                continue
            part = batch.made(network.device, rows)
            dropout = Dropout(network.config.dropout, [*batch.seed, share], network.device)
            if self._sampler:
                self._sampler.draw(part, [*batch.seed, share])
            with autocast(network.device, self._dtype):
                losses = task_losses(network, part, self._settings.label_smoothing, dropout)
            terms = [loss * (self._weights[n] / tokens[n]) for n, (loss, _) in losses.items()]
            gradients = torch.autograd.grad(torch.stack(terms).sum(), used, allow_unused=True)
            plain = [losses[name][1] / tokens[name] if name in losses else None for name in tokens]
            _add(sums, [*gradients, *plain])
        return sums

    def _dealt(self, batches: Sequence[Selection], share: int) -> Iterator[tuple[Selection, slice]]:
        """In bf16 a CPU compiles kernels for each new shape, which can take a third of the time.

        So there each worker takes whole batches, while there are enough to go round.
        """
        ranks, workers = self._ranks, self.workers.count
        whole = 0
        if self._dtype == torch.bfloat16 and workers > 1:
            batches = sorted(batches, key=lambda batch: batch.tokens)
            whole = len(batches) - len(batches) % workers
        for batch in batches[share % workers : whole : workers]:
            yield batch, slice(ranks.own, None, ranks.count)
        for batch in batches[whole:]:
            yield batch, slice(share, None, ranks.count * workers)


def _add(sums: list[Tensor | None], terms: Sequence[Tensor | None]) -> None:
    for place, (total, term) in enumerate(zip(sums, terms, strict=True)):
        if term is None:
            continue
        if term.is_sparse:  # rows of an embedding
            total = torch.zeros(term.shape) if total is None else total
            sums[place] = total.index_add_(0, term._indices()[0], term._values())
        else:
            sums[place] = term.contiguous() if total is None else total.add_(term)
