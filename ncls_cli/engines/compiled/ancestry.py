"""A compiled decoder's own keys and values. Each beam has a list of its ancestors' slots."""

import numpy as np

from ncls_cli.engines.compiled.attention import Attention

_STEPS_BETWEEN_SWEEPS = 8


class Ancestry:
    def __init__(self, texts: int, layers: int, attention: Attention) -> None:
        self._attention = attention
        self.slots = [attention.allocate(0) for _ in range(layers)]
        self._ancestors = np.empty((texts, 1, 0), np.int32)  # (texts, beam, position)
        self._free = np.empty(0, np.int32)

    @property
    def length(self) -> int:
        return self._ancestors.shape[2]

    def advance(self, beam: int) -> np.ndarray:
        """Give each beam a new slot, and return the (texts * beam, length) ancestors."""
        texts = len(self._ancestors)
        if len(self._free) < texts * beam:
            self._sweep(spare=_STEPS_BETWEEN_SWEEPS * texts * beam)
        new, self._free = self._free[: texts * beam], self._free[texts * beam :]
        self._ancestors = np.concatenate([self._ancestors, new.reshape(texts, beam, 1)], axis=2)
        return self._ancestors.reshape(texts * beam, -1)

    def branch(self, parents: np.ndarray) -> None:
        self._ancestors = self._ancestors[np.arange(len(parents))[:, None], parents]

    def keep(self, texts: np.ndarray) -> None:
        self._ancestors = self._ancestors[texts]

    def _sweep(self, spare: int) -> None:
        """Free the slots that no beam descends from, and add more if those are few."""
        free = np.ones(len(self.slots[0]), bool)
        free[self._ancestors] = False
        if 2 * free.sum() < spare:
            old = len(free)
            free = np.pad(free, (0, max(spare, old // 2)), constant_values=True)
            for layer, slots in enumerate(self.slots):
                self.slots[layer] = self._attention.allocate(len(free))
                self.slots[layer][:old] = slots
        self._free = np.flatnonzero(free).astype(np.int32)
