"""The output layer for a search: each beam's best tokens, with no logits in memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ncls_cli.model.compiled.attention import Attention
from ncls_cli.model.compiled.library import ENTRY, Bonus, Rules
from ncls_cli.model.compiled.linear import Fused, address
from ncls_cli.model.copying import SCALE, Copier
from ncls_cli.model.head import Bans, OutputHead, Shortlist
from ncls_cli.text.vocabulary import EOS


class CompiledCopySource(NamedTuple):
    spans: np.ndarray
    keys: Tensor
    entries: np.ndarray  # of the lexicon, text by text, and within a text in order of token
    bounds: np.ndarray  # (texts, 2): where each text's entries start and end

    def of(self, rows: np.ndarray) -> "CompiledCopySource":
        return self._replace(spans=self.spans[rows], bounds=self.bounds[rows])


class CompiledHead:
    def __init__(self, head: OutputHead) -> None:
        assert head.packed is not None
        self._layer = Fused(head.packed)
        self._copier = None if head.copier is None else _CompiledCopier(head.copier)

    def read(
        self, tokens: Tensor, spans: np.ndarray, pieces: Sequence[tuple[Tensor, np.ndarray]]
    ) -> CompiledCopySource | None:
        """From the encoder's inputs, end to end, and its outputs in pieces with their spans."""
        return None if self._copier is None else self._copier.read(tokens, spans, pieces)

    def shortlist(
        self, states: Tensor, source: CompiledCopySource | None, bans: Bans, count: int
    ) -> Shortlist:
        texts, beam, width = states.shape
        rows, layer = states.view(-1, width), self._layer.description
        count = min(count, layer.outputs)
        rules = Rules(bans.always.data_ptr(), None, len(bans.always), 0, bans.renormalize, EOS)
        if bans.repeats is not None:
            assert bans.repeats.shape[:2] == (texts, beam)
            repeats = bans.repeats.contiguous()
            rules.repeats, rules.repeat_count = repeats.data_ptr(), repeats.size(2)
        bonus = None
        if self._copier and source:
            attention, gates = self._copier.attend(rows, source)
            arrays = source.entries.ctypes.data, source.bounds.ctypes.data
            tensors = attention.data_ptr(), gates.data_ptr()
            bonus = Bonus(*arrays, *tensors, beam, attention.size(1), SCALE)
        tokens = torch.empty(texts, beam, count, dtype=torch.long)
        log_probs, ends = torch.empty(texts, beam, count), torch.empty(texts, beam)
        self._layer.library.ncls_shortlist(
            *(layer, len(rows), address(rows, len(rows), layer.inputs), bonus, rules, count),
            *(result.data_ptr() for result in (tokens, log_probs, ends)),
            torch.get_num_threads(),
        )
        return Shortlist(log_probs, tokens, ends)


class _CompiledCopier:
    def __init__(self, copier: Copier) -> None:
        self._query, self._key, self._gates = map(Fused, (copier.query, copier.key, copier.gates))
        self._attention = Attention(self._key.library, self._key.description.outputs, heads=1)
        self._tokens, self._strengths = copier.tokens.numpy(), copier.strengths.numpy()

    def read(
        self, tokens: Tensor, spans: np.ndarray, pieces: Sequence[tuple[Tensor, np.ndarray]]
    ) -> CompiledCopySource:
        keys = self._attention.memory_for(spans)
        for states, own in pieces:
            self._attention.remember(self._key(states), own, keys)
        sources = tokens.numpy()
        rows, columns = self._strengths[sources].nonzero()
        texts = np.repeat(np.arange(len(spans)), spans["keys"])[rows]
        entries = np.empty(len(rows), ENTRY)
        entries["token"] = self._tokens[sources[rows], columns]
        entries["strength"] = self._strengths[sources[rows], columns]
        entries["place"], entries["translates"] = rows - spans["first_query"][texts], columns > 0
        # These keys are unique, so the fastest sort will do, and the order is still one text's own.
        ranks = (texts << 48) + (entries["token"].astype(np.int64) << 24)
        starts = np.searchsorted(texts, np.arange(len(spans) + 1))
        order = np.argsort(ranks + np.arange(len(rows)) - starts[texts])
        bounds = np.column_stack([starts[:-1], starts[1:]])
        return CompiledCopySource(spans.copy(), keys, entries[order], bounds)

    def attend(self, rows: Tensor, source: CompiledCopySource) -> tuple[Tensor, Tensor]:
        """Each row's attention to its source, and its two gates."""
        spans, beam = source.spans, len(rows) // len(source.spans)
        spans["first_query"], spans["queries"] = np.arange(len(spans)) * beam, beam
        return self._attention.weigh(self._query(rows), spans, source.keys), self._gates(rows)
