"""The key/value cache of incremental decoding.

Each step fills one slot for every beam, and a mask records which slots are a beam's ancestors. So a
change of parents moves a few booleans and no keys. Beams soon share all but their last ancestors,
and whenever the slots run out, those that no beam descends from are reclaimed.
"""

import torch
from torch import Tensor

from ncls_cli.model.copying import CopySource
from ncls_cli.model.operations import Mask, attend

_STEPS_BETWEEN_SWEEPS = 8
_SLOT_MULTIPLE = 16  # each new shape costs a CPU kernel's compilation
_GROUP = 128  # of beams that attend together


class LayerCache:
    def __init__(self, source: tuple[Tensor, Tensor]) -> None:
        self.source = source  # keys and values, each (batch, heads, source, head width)
        batch, heads, _, head_width = source[0].shape
        self.slots = source[0].new_zeros(2, batch, heads, 1, head_width)
        self.next_slot = 0

    def attend(self, query: Tensor, key: Tensor, value: Tensor, ancestry: Mask) -> Tensor:
        """Store a step's (batch, heads, beam, head width) entries, and attend to the ancestors."""
        assert isinstance(ancestry, Tensor)
        keys, values = self.slots
        filled = slice(self.next_slot, self.next_slot + key.size(2))
        keys[:, :, filled], values[:, :, filled] = key, value
        if query.size(2) <= _GROUP:
            # The spare slots come too, because a product would first copy a slice.
            return attend(query, keys, values, ancestry)
        # Every beam against every slot would be quadratic, so each group takes only its own.
        attended = []
        for queries, mask in zip(query.split(_GROUP, 2), ancestry.split(_GROUP, 2), strict=True):
            living = mask.flatten(0, 2).view(torch.uint8).amax(dim=0)  # (slots)
            count = -(-int(living.sum()) // _GROUP) * _GROUP
            own = living.argsort(descending=True, stable=True)[:count]
            attended.append(attend(queries, keys[:, :, own], values[:, :, own], mask[..., own]))
        return torch.cat(attended, dim=2)


class DecoderCache:
    def __init__(
        self,
        sources: list[tuple[Tensor, Tensor]],
        source_mask: Tensor | None,
        copy_source: CopySource | None,
    ) -> None:
        self.copy_source = copy_source
        self.layers = [LayerCache(source) for source in sources]
        self.source_mask = source_mask
        self.position = 0
        keys = sources[0][0]
        self._ancestry = keys.new_zeros(len(keys), 1, 1, dtype=torch.bool)  # (batch, beam, slots)
        self._used = 0

    def advance(self, beam: int) -> Tensor:
        """Give each beam a new slot, and return the (batch, 1, beam, slots) attention mask."""
        if self._used + beam > self._ancestry.size(2):
            self._sweep(spare=max(beam, _STEPS_BETWEEN_SWEEPS * min(beam, _GROUP)))
        self._ancestry.diagonal(self._used, dim1=1, dim2=2).fill_(True)
        for layer in self.layers:
            layer.next_slot = self._used
        self._used += beam
        self.position += 1
        return self._ancestry[:, None]

    def branch(self, parents: Tensor) -> None:
        """The next step's beams continue these (batch, beam) earlier ones."""
        # Here and below, take_along_dim would make a whole index, of 8 bytes for each boolean.
        parents = parents[:, :, None].expand(-1, -1, self._ancestry.size(2))
        self._ancestry = self._ancestry.gather(1, parents)

    def keep(self, rows: Tensor) -> None:
        """Drop every input but these."""
        self._ancestry = self._ancestry[rows]
        if self.source_mask is not None:
            self.source_mask = self.source_mask[rows]
        if self.copy_source is not None:
            self.copy_source = self.copy_source.of(rows)
        for layer in self.layers:
            keys, values = layer.source
            layer.source = keys.index_select(0, rows), values.index_select(0, rows)
            layer.slots = layer.slots.index_select(1, rows)

    def _sweep(self, spare: int) -> None:
        """Move the living slots to the front of new ones."""
        living = self._ancestry.any(dim=1)  # (batch, slots)
        old, device = living.size(1), living.device
        self._used = int(living.sum(dim=1).max())
        size = -(-(self._used + spare) // _SLOT_MULTIPLE) * _SLOT_MULTIPLE
        places = torch.arange(size, device=device)
        # Spare slots start as copies: whatever is masked must still be finite.
        order = living.argsort(dim=1, descending=True, stable=True)[:, places.clamp(max=old - 1)]
        beams = self._ancestry.size(1)
        self._ancestry = self._ancestry.gather(2, order[:, None].expand(-1, beams, -1))
        self._ancestry &= places < self._used
        _, batch, heads, _, head_width = self.layers[0].slots.shape
        starts = old * torch.arange(2 * batch * heads, device=device).view(2, batch, heads, 1)
        entries = (starts + order[:, None]).flatten()
        for layer in self.layers:
            moved = layer.slots.view(-1, head_width).index_select(0, entries)
            layer.slots = moved.view(2, batch, heads, size, head_width)
