"""One update of the weights, from a group of tasks.

Each batch's rows are dealt out among the ranks, and within a rank among its workers. So an update
learns from the same records however many of either there are.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from ncls_cli.errors import NclsError
from ncls_cli.model.hardware import autocast, choose_dtype, torch_workers
from ncls_cli.model.operations import NO_DROPOUT, Dropout
from ncls_cli.model.storage import Model
from ncls_cli.model.transformer import Transformer
from ncls_cli.training.batches import Batch, BatchStream, Selection, SoftmaxSampler
from ncls_cli.training.compilation import compile_layers
from ncls_cli.training.dataset import Dataset
from ncls_cli.training.fused.network import can_fuse, fused_losses
from ncls_cli.training.optimizers import Optimizers
from ncls_cli.training.ranks import Ranks, Sum
from ncls_cli.training.settings import Settings

# Each worker holds a gradient of its own, and a large network's products fill all cores anyway.
_MOST_SHARED_PARAMETERS = 150_000_000


def task_losses(
    network: Transformer, batch: Batch, smoothing: float, dropout: Dropout = NO_DROPOUT
) -> dict[str, tuple[Tensor, Tensor]]:
    """The smoothed and the plain loss of each task, from one pass of the encoder."""
    encoded = network.encoder(batch.source, dropout, batch.padded)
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
        precision: str,
        ranks: Ranks,
    ) -> None:
        self.model = model
        self.dtype = choose_dtype(precision, ranks.device)  # of what torch computes
        size = sum(parameter.numel() for parameter in model.network.parameters())
        self.workers = torch_workers(ranks.device, None if size < _MOST_SHARED_PARAMETERS else 1)
        self.optimizers = Optimizers(model.network, settings, self.dtype, self.workers)
        self.streams = [
            BatchStream(dataset, settings.batch_tokens, (settings.seed, index))
            for index, dataset in enumerate(datasets)
        ]
        if settings.compile and ranks.device.type == "cuda":
            compile_layers(model.network)
        # The kernels use one thread, so they would idle the others of a worker that has several.
        suits_kernels = ranks.device.type == "cpu" and self.workers.count == torch.get_num_threads()
        self.is_fused = suits_kernels and precision != "fp32" and can_fuse(model.config.network)
        self._sampler = None
        if settings.softmax_samples:
            data = [stream.dataset for stream in self.streams]
            self._sampler = SoftmaxSampler(model.config, data, settings.softmax_samples)
        self._weights = weights
        self._settings = settings
        self._ranks = ranks

    def update(self, group: Sequence[str], rate: float) -> Update:
        network, settings = self.model.network, self._settings
        batches = []
        for stream in self.streams:
            names = [name for name in group if name in stream.dataset.targets]
            if tasks := {name: self.model.config.tasks[name] for name in names}:
                batches += [stream.take(tasks) for _ in range(settings.accumulate)]
        try:
            losses = self.set_gradients(batches)
        except torch.OutOfMemoryError:
            raise NclsError(
                f"the GPU ran out of memory; try --batch-tokens {settings.batch_tokens // 2} "
                f"--set accumulate={2 * settings.accumulate}, which trains on as much in an update"
            ) from None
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
        network = self.model.network
        # With None for a gradient, an idle decoder feels neither momentum nor weight decay.
        network.zero_grad(set_to_none=True)
        tokens = sum((batch.labels for batch in batches), Counter[str]())
        used = self._parameters(tokens)
        like = [*[torch.empty((), device=network.device)] * len(tokens), *used]
        over_ranks, sums = Sum(self._ranks, like), _Sums()
        first = self._ranks.own * self.workers.count
        shares = range(first, first + self.workers.count)
        # A lone worker's gradients are its rank's, so each can be sent as soon as it is made.
        early = over_ranks if self._ranks.count > 1 and len(shares) == 1 else None
        for found in self.workers.map(partial(self._share, batches, tokens, used, early), shares):
            sums.absorb(found)
        totals = over_ranks.finish(list(map(sums.total, range(len(like)))))
        for parameter, gradient in zip(used, totals[len(tokens) :], strict=True):
            parameter.grad = gradient
        return dict(zip(tokens, totals, strict=False))

    def _parameters(self, tasks: Iterable[str]) -> list[Tensor]:
        """Those that the tasks train, in the order of a forward pass."""
        network, configs = self.model.network, self.model.config.tasks
        stacks = [network.encoder, *(network.decoder(configs[name].decoder) for name in tasks)]
        return [p for p in torch.nn.ModuleList(stacks).parameters() if p.requires_grad]

    def _share(
        self,
        batches: Sequence[Selection],
        tokens: Counter[str],
        used: Sequence[Tensor],
        early: Sum | None,
        share: int,
    ) -> "_Sums":
        """One worker's part of each loss, and then of each gradient."""
        network, sums = self.model.network, _Sums()
        find_losses = fused_losses if self.is_fused else task_losses
        dealt = [pair for pair in self._dealt(batches, share) if len(pair[0].rows[pair[1]])]
        for count, (batch, rows) in enumerate(dealt, 1):
            part = batch.made(network.device, rows)
            dropout = Dropout(network.config.dropout, [*batch.seed, share], network.device)
            if self._sampler:
                self._sampler.draw(part, [*batch.seed, share])
            with autocast(network.device, self.dtype):
                losses = find_losses(network, part, self._settings.label_smoothing, dropout)
            sums.add((i, losses[n][1] / tokens[n]) for i, n in enumerate(tokens) if n in losses)
            terms = [loss * (self._weights[n] / tokens[n]) for n, (loss, _) in losses.items()]
            total = torch.stack(terms).sum()
            if early and count == len(dealt):
                _backward_and_send(
                    total,
                    dict(enumerate(used, len(tokens))),
                    set(self._parameters(losses)),
                    sums,
                    early,
                )
            else:
                gradients = torch.autograd.grad(total, used, allow_unused=True)
                sums.add(enumerate(gradients, len(tokens)))
        return sums

    def _dealt(self, batches: Sequence[Selection], share: int) -> Iterator[tuple[Selection, slice]]:
        """In bf16, torch compiles for each new shape on a CPU, which can take a third of the time.

        So there each worker takes whole batches, while there are enough to go round.
        """
        ranks, workers = self._ranks, self.workers.count
        whole = 0
        if self.dtype == torch.bfloat16 and workers > 1 and not self.is_fused:
            batches = sorted(batches, key=lambda batch: batch.tokens)
            whole = len(batches) - len(batches) % workers
        for batch in batches[share % workers : whole : workers]:
            yield batch, slice(ranks.own, None, ranks.count)
        for batch in batches[whole:]:
            yield batch, slice(share, None, ranks.count * workers)


class _Sums:
    """Running totals, by place. Rows of an embedding wait, so that only one whole table is made."""

    def __init__(self) -> None:
        self._dense: dict[int, Tensor] = {}
        self._sparse: defaultdict[int, list[Tensor]] = defaultdict(list)

    def add(self, terms: Iterable[tuple[int, Tensor | None]]) -> None:
        for place, term in terms:
            if term is None:
                continue
            if term.is_sparse:
                self._sparse[place].append(term)
            elif place in self._dense:
                self._dense[place].add_(term)
            else:
                self._dense[place] = term.contiguous()

    def absorb(self, other: "_Sums") -> None:
        self.add(other._dense.items())
        self.add((place, term) for place, terms in other._sparse.items() for term in terms)

    def total(self, place: int) -> Tensor | None:
        for term in self._sparse.pop(place, ()):
            if place not in self._dense:
                self._dense[place] = torch.zeros(term.shape)
            self._dense[place].index_add_(0, term._indices()[0], term._values())
        return self._dense.get(place)


def _backward_and_send(
    loss: Tensor, used: Mapping[int, Tensor], reached: set[Tensor], sums: _Sums, over_ranks: Sum
) -> None:
    """An update's last backward pass, during which the ranks already sum what is finished."""

    def finish(place: int, gradient: Tensor) -> None:
        sums.add([(place, gradient)])
        over_ranks.give(place, sums.total(place))

    with ExitStack() as hooks:
        for place, parameter in used.items():
            if parameter in reached:
                hooks.enter_context(parameter.register_hook(partial(finish, place)))
            else:
                over_ranks.give(place, sums.total(place))
        torch.autograd.grad(loss, list(used.values()), allow_unused=True)
