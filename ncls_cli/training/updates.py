"""One update of the weights, from a group of tasks."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import torch

from ncls_cli.errors import NclsError
from ncls_cli.model.folder import Model
from ncls_cli.model.hardware import autocast
from ncls_cli.model.transformer import Transformer
from ncls_cli.training.batches import Batch, BatchStream
from ncls_cli.training.dataset import Dataset
from ncls_cli.training.loss import task_losses
from ncls_cli.training.optimizers import Optimizers
from ncls_cli.training.settings import Settings


@dataclass
class Update:
    losses: dict[str, float]  # by task: cross-entropy a token, without smoothing
    tokens: int


def accumulate_gradients(
    network: Transformer,
    batches: Sequence[Batch],
    weights: Mapping[str, float],
    smoothing: float,
    dtype: torch.dtype,
) -> dict[str, torch.Tensor]:
    """Back-propagate the weighted sum of the tasks' losses, and return each task's plain loss.

    A task's loss is a mean over its tokens in all the batches, so how they are cut does not matter.
    """
    tokens: Counter[str] = Counter()
    for batch in batches:
        tokens.update({name: len(target.labels) for name, target in batch.targets.items()})
    plain: dict[str, torch.Tensor] = defaultdict(lambda: torch.zeros((), device=network.device))
    for batch in batches:
        with autocast(network.device, dtype):
            losses = task_losses(network, batch, smoothing)
        terms = [loss * (weights[name] / tokens[name]) for name, (loss, _) in losses.items()]
        torch.stack(terms).sum().backward()
        for name, (_, loss) in losses.items():
            plain[name] += loss / tokens[name]
    return plain


class Updater:
    def __init__(
        self,
        model: Model,
        datasets: Iterable[Dataset],
        weights: Mapping[str, float],
        settings: Settings,
        dtype: torch.dtype,
    ) -> None:
        self.model = model
        self.optimizers = Optimizers(model.network, settings, dtype)
        self.streams = [
            BatchStream(dataset, settings.batch_tokens, (settings.seed, index))
            for index, dataset in enumerate(datasets)
        ]
        self._weights = weights
        self._settings = settings
        self._dtype = dtype

    def update(self, group: Sequence[str], rate: float) -> Update:
        network, settings = self.model.network.train(), self._settings
        batches = []
        for stream in self.streams:
            names = [name for name in group if name in stream.dataset.targets]
            if tasks := {name: self.model.config.tasks[name] for name in names}:
                batches += [stream.take(tasks) for _ in range(settings.accumulate)]
        # With None for a gradient, an idle decoder feels neither momentum nor weight decay.
        network.zero_grad(set_to_none=True)
        losses = accumulate_gradients(
            network, batches, self._weights, settings.label_smoothing, self._dtype
        )
        norm = torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip_norm or 1e30)
        *values, finite_norm = torch.stack([*losses.values(), norm]).tolist()
        if not math.isfinite(sum(values) + finite_norm):
            raise NclsError(
                "the loss or its gradient is not finite, so training stopped before it reached "
                "the weights; try a lower --learning-rate"
            )
        self.optimizers.step(rate)
        return Update(dict(zip(losses, values, strict=True)), sum(b.tokens for b in batches))
