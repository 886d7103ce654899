"""The key/value cache of incremental decoding.

Entries are never reordered. Each step appends one slot for every beam, and a mask records which
slots are a beam's ancestors, so a change of parents moves a few booleans and no keys.
"""

import torch
from torch import Tensor

_FIRST_CAPACITY = 64  # slots


class LayerCache:
    def __init__(self, source: tuple[Tensor, Tensor]) -> None:
        self.source = source  # keys and values, each (batch, heads, source, head width)
        batch, heads, _, head_width = source[0].shape
        self._slots = source[0].new_empty(2, batch, heads, _FIRST_CAPACITY, head_width)
        self._used = 0

    def append(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """Store (batch, heads, beam, head width) entries, and return all so far."""
        start, self._used = self._used, self._used + key.size(2)
        if self._used > self._slots.size(3):
            old = self._slots
            self._slots = old.new_empty(*old.shape[:3], 2 * self._used, old.size(4))
            self._slots[:, :, :, :start] = old[:, :, :, :start]
        keys, values = self._slots[:, :, :, : self._used]
        keys[:, :, start:], values[:, :, start:] = key, value
        return keys, values

    def keep(self, rows: Tensor) -> None:
        self.source = self.source[0][rows], self.source[1][rows]
        self._slots = self._slots[:, rows]


class DecoderCache:
    def __init__(self, sources: list[tuple[Tensor, Tensor]], source_mask: Tensor) -> None:
        self.layers = [LayerCache(source) for source in sources]
        self.source_mask = source_mask
        self.position = 0
        self._ancestry = source_mask.new_empty(source_mask.size(0), 1, 0)  # (batch, beam, slots)

    def advance(self, beam: int) -> Tensor:
        """Give each beam a new slot, and return the (batch, 1, beam, slots) attention mask."""
        own = torch.eye(beam, dtype=torch.bool, device=self._ancestry.device)
        self._ancestry = torch.cat([self._ancestry, own.expand(len(self._ancestry), -1, -1)], dim=2)
        self.position += 1
        return self._ancestry[:, None]

    def branch(self, parents: Tensor) -> None:
        """The next step's beams continue these (batch, beam) earlier ones."""
        self._ancestry = self._ancestry.take_along_dim(parents[:, :, None], dim=1)

    def keep(self, rows: Tensor) -> None:
        """Drop every input but these."""
        self.source_mask, self._ancestry = self.source_mask[rows], self._ancestry[rows]
        for layer in self.layers:
            layer.keep(rows)
