"""The output layer for a search: each beam's best tokens, with no logits in memory."""

from collections.abc import Sequence

import numpy as np

from ncls_cli.engines.compiled.attention import Attention
from ncls_cli.engines.compiled.layers import LayerReader
from ncls_cli.engines.compiled.library import ENTRY, Bonus, Rules, Stored, address
from ncls_cli.engines.compiled.linear import Int8Linear, LayerNorm
from ncls_cli.model.config import COPY_SCALE, LEXICON_ENTRIES
from ncls_cli.model.weights import StoredArray
from ncls_cli.search.decoding import Bans
from ncls_cli.workers import count_threads

_CENTRE_SAMPLE = 2048  # rows
_FEWEST_LISTED = 8  # WEIGHTIEST in c/shortlist.h, so that a score is the same at any beam size


class _Copier:
    """As in copying.py."""

    def __init__(
        self, reader: LayerReader, name: str, norm: LayerNorm | None, source_norm: LayerNorm | None
    ) -> None:
        width, lexicon = reader.config.width, (reader.config.source_size, LEXICON_ENTRIES)
        self.query = reader.linear(f"{name}.query", width, width, before=norm)
        self.gates = reader.linear(f"{name}.gates", 2, width, before=norm)
        self.key = reader.linear(f"{name}.key", width, width, before=source_norm)
        self.attention = Attention(reader.library, width, heads=1)
        self.tokens = reader.weights.read(f"{name}.tokens", *lexicon).values
        self.strengths = reader.weights.read(f"{name}.strengths", *lexicon).floats()


class CompiledCopySource:
    """A batch of sources, as the copier reads them."""

    def __init__(self, copier: _Copier, tokens: np.ndarray, spans: np.ndarray) -> None:
        self._copier = copier
        self._keys = copier.attention.memory_for(spans)
        rows, columns = copier.strengths[tokens].nonzero()
        texts = np.repeat(np.arange(len(spans)), spans["keys"])[rows]
        entries = np.empty(len(rows), ENTRY)
        entries["token"] = copier.tokens[tokens[rows], columns]
        entries["strength"] = copier.strengths[tokens[rows], columns]
        entries["place"], entries["translates"] = rows - spans["first_query"][texts], columns > 0
        self._entries = entries[np.lexsort((entries["token"], texts))]
        starts = np.searchsorted(texts, np.arange(len(spans) + 1))
        self._bounds = np.column_stack([starts[:-1], starts[1:]])  # of each text's entries

    def remember(self, states: np.ndarray, spans: np.ndarray) -> None:
        """Take in the encoder's states for some of the texts."""
        self._copier.attention.remember(self._copier.key(states), spans, self._keys)

    def keep(self, texts: np.ndarray) -> None:
        self._bounds = self._bounds[texts]

    def bonus(self, states: np.ndarray, spans: np.ndarray) -> Bonus:
        """For a decoder's states. It points into arrays that last until the next call."""
        copier = self._copier
        self._attended = copier.attention.weigh(copier.query(states), spans, self._keys)
        self._gates = copier.gates(states)
        arrays = self._entries, self._bounds, self._attended, self._gates
        beam, longest = len(states) // len(spans), self._attended.shape[1]
        return Bonus(*(array.ctypes.data for array in arrays), beam, longest, COPY_SCALE)


class CompiledHead:
    def __init__(
        self,
        reader: LayerReader,
        name: str,
        embedding: StoredArray,
        norm: LayerNorm | None,
        source_norm: LayerNorm | None,
    ) -> None:
        """`norm` closes the decoder that is so named, and `source_norm` the encoder."""
        size, bias = len(embedding.values), None
        if reader.config.output_bias:
            bias = reader.weights.read(f"{name}.output_bias", size).floats()
        # The softmax ignores what all the rows share, so taking that out only saves range.
        centre = embedding.floats(slice(None, None, 1 + size // _CENTRE_SAMPLE)).mean(axis=0)
        self._library = reader.library
        self._layer = Int8Linear(reader.library, embedding, bias, before=norm, centre=centre)
        self._stored = embedding, centre  # the description only points into them
        self._layer.description.stored = _described(embedding, centre)
        self._copier = None
        if reader.config.copy:
            self._copier = _Copier(reader, f"{name}.head.copier", norm, source_norm)

    def lexicon(self, source: list[int]) -> np.ndarray:
        assert self._copier is not None
        return np.where(self._copier.strengths[source] > 0, self._copier.tokens[source], -1)

    def copy_source(
        self, sources: Sequence[list[int]], spans: np.ndarray
    ) -> CompiledCopySource | None:
        if self._copier is None:
            return None
        return CompiledCopySource(self._copier, np.concatenate(sources), spans)

    def best_tokens(
        self,
        states: np.ndarray,
        spans: np.ndarray,
        source: CompiledCopySource | None,
        bans: Bans,
        count: int,
        watched: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log probabilities of each beam's best tokens, those tokens, and the watched ones'.

        Each is (texts, beam, any). At least `count` tokens are listed, if there are so many.
        """
        layer, (texts, beam, _) = self._layer.description, watched.shape
        count = min(max(count, _FEWEST_LISTED), layer.outputs)
        assert bans.by_beam.shape[:2] == (texts, beam) and len(states) == texts * beam
        lists = [np.ascontiguousarray(a, np.int64) for a in (bans.always, bans.by_beam, watched)]
        counts = [each.shape[-1] for each in lists]
        rules = Rules(*(each.ctypes.data for each in lists), *counts, bans.renormalize)
        tokens = np.empty((texts, beam, count), np.int64)
        log_probs = np.empty((texts, beam, count), np.float32)
        watched_log_probs = np.empty(watched.shape, np.float32)
        self._library.ncls_shortlist(
            layer,
            len(states),
            address(states, len(states), layer.inputs),
            source.bonus(states, spans) if source else None,
            rules,
            count,
            tokens.ctypes.data,
            log_probs.ctypes.data,
            watched_log_probs.ctypes.data,
            count_threads(),
        )
        return log_probs, tokens, watched_log_probs


def _described(embedding: StoredArray, centre: np.ndarray) -> Stored:
    values, scales = embedding
    centre_address = address(centre, values.shape[1])
    assert values.flags.c_contiguous
    if scales is None:
        assert values.dtype == np.float16
        return Stored(values.ctypes.data, None, None, centre_address)
    return Stored(None, values.ctypes.data, address(scales, len(values), 1), centre_address)
