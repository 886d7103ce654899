"""The state of a compiled decoder between steps.

Keys and values never move. Each beam has a list of its ancestors' slots, and each text says where
its source is, so a change of parents or the end of a text only rearranges those numbers.
"""

import numpy as np
from torch import Tensor

from ncls_cli.model.compiled.head import CompiledCopySource

_STEPS_BETWEEN_SWEEPS = 8


class CompiledCache:
    def __init__(
        self,
        spans: np.ndarray,
        sources: list[Tensor],
        slots: list[Tensor],
        copy_source: CompiledCopySource | None,
    ) -> None:
        self.spans = spans.copy()
        self.sources, self.slots = sources, slots  # for each layer
        self.copy_source = copy_source
        self._ancestry = np.empty((len(spans), 1, 0), np.int32)  # (texts, beam, position)
        self._free = np.empty(0, np.int32)

    @property
    def position(self) -> int:
        return self._ancestry.shape[2]

    def advance(self, beam: int) -> np.ndarray:
        """Give each beam a new slot, and return the (texts * beam, length) ancestry."""
        texts = len(self.spans)
        if len(self._free) < texts * beam:
            self._sweep(spare=_STEPS_BETWEEN_SWEEPS * texts * beam)
        new, self._free = self._free[: texts * beam], self._free[texts * beam :]
        self._ancestry = np.concatenate([self._ancestry, new.reshape(texts, beam, 1)], axis=2)
        self.spans["first_query"], self.spans["queries"] = np.arange(texts) * beam, beam
        return self._ancestry.reshape(texts * beam, -1)

    def branch(self, parents: Tensor) -> None:
        """The next step's beams continue these (texts, beam) earlier ones."""
        self._ancestry = self._ancestry[np.arange(len(parents))[:, None], parents.numpy()]

    def keep(self, rows: Tensor) -> None:
        """Drop every text but these."""
        kept = rows.numpy()
        self.spans, self._ancestry = self.spans[kept], self._ancestry[kept]
        self.copy_source = self.copy_source and self.copy_source.of(kept)

    def _sweep(self, spare: int) -> None:
        """Free the slots that no beam descends from, and add more if those are few."""
        free = np.ones(len(self.slots[0]), bool)
        free[self._ancestry] = False
        if 2 * free.sum() < spare:
            old = len(free)
            free = np.pad(free, (0, max(spare, old // 2)), constant_values=True)
            for layer, slots in enumerate(self.slots):
                self.slots[layer] = slots.new_empty(len(free), slots.size(1))
                self.slots[layer][:old] = slots
        self._free = np.flatnonzero(free).astype(np.int32)
