"""Drawing the tokens from which a softmax is estimated (after Jean et al. 2015).

In a small network with a large vocabulary, the whole output layer is most of an update's work.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from ncls_cli.model.config import ModelConfig
from ncls_cli.training.batches import Batch
from ncls_cli.training.dataset import Dataset

_EVEN_SHARE = 0.2  # of the draws, so that a token which a task never writes still learns that


class SoftmaxSampler:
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
                drawn = chances * (rng.random(len(chances)) < chances)
                target.sample = torch.from_numpy(drawn).to(target.labels.device)
