"""The engine on the int8 kernels.

It follows transformer.py step by step. But texts lie end to end with no padding, and each is
worked on alone, so that no output depends on what it is batched with.
"""

import ctypes
from collections.abc import Iterator, Sequence

import numpy as np

from ncls_cli.engines.compiled.ancestry import Ancestry
from ncls_cli.engines.compiled.attention import Attention, spans_of
from ncls_cli.engines.compiled.head import CompiledHead
from ncls_cli.engines.compiled.layers import (
    CompiledDecoderLayer,
    CompiledLayer,
    CompiledStack,
    LayerReader,
)
from ncls_cli.engines.interface import Engine, cpu_batch_size
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.weights import Weights
from ncls_cli.search.decoding import Bans, Decoding, Shortlist
from ncls_cli.workers import Workers, count_threads, count_workers

_PIECE_TOKENS = 256  # encoded together, so that their states stay in the processor's cache


class _Encoder(CompiledStack):
    def __init__(self, reader: LayerReader) -> None:
        config = reader.config
        super().__init__(reader, "encoder", reader.embedding("encoder", config.source_size))
        self._layers = [
            CompiledLayer(reader, f"encoder.layers.{i}") for i in range(config.encoder_layers)
        ]

    def encode(self, sources: Sequence[list[int]], attention: Attention) -> np.ndarray:
        """The (tokens, width) states of texts that lie end to end, before the closing norm."""
        spans = spans_of(np.array([len(source) for source in sources]))
        positions = np.concatenate([np.arange(len(source)) for source in sources])
        states, rotations = (
            self.embed(np.concatenate(sources), positions),
            self.rotations(positions),
        )
        memory = attention.memory_for(spans)
        for layer in self._layers:
            projected = layer.self_attention.enter(states)
            if rotations is not None:
                attention.rotate(projected, rotations, positions)
            attention.remember(projected, spans, memory)
            layer.self_attention.leave(attention.attend(projected, spans, memory), states)
            layer.feed_forward(states)
        return states


class _Decoder(CompiledStack):
    def __init__(self, reader: LayerReader, name: str, rows: int, encoder: _Encoder) -> None:
        config = reader.config
        embedding = encoder.embedding if config.shared_embedding else reader.embedding(name, rows)
        super().__init__(reader, name, embedding)
        self.layers = [
            CompiledDecoderLayer(reader, f"{name}.layers.{index}", encoder.norm)
            for index in range(config.decoder_layers)
        ]
        self.head = CompiledHead(reader, name, embedding, self.norm, encoder.norm)


class CompiledEngine(Engine):
    arithmetic = "int8 on cpu"

    def __init__(self, config: NetworkConfig, weights: Weights, library: ctypes.CDLL) -> None:
        reader = LayerReader(config, weights, library)
        self._width = config.width
        self._attention = Attention(library, config.width, config.heads)
        self._encoder = _Encoder(reader)
        self._decoders = {
            name: _Decoder(reader, f"decoders.{index}", rows, self._encoder)
            for index, (name, rows) in enumerate(config.decoders.items())
        }
        weights.check_all_were_read()
        self.workers = Workers(count_workers(count_threads()), count_threads())

    def start(self, sources: Sequence[list[int]], decoder: str) -> Decoding:
        return _CompiledDecoding(self._encoder, self._decoders[decoder], self._attention, sources)

    def lexicon(self, source: Sequence[int], decoder: str) -> np.ndarray:
        return self._decoders[decoder].head.lexicon(list(source))

    def batch_size(self, beam: int, max_length: int) -> int:
        return cpu_batch_size(self._width, beam)


class _CompiledDecoding(Decoding):
    """Keys and values never move, so a change of parents or the end of a text costs nothing."""

    idle_share = 0.0

    def __init__(
        self,
        encoder: _Encoder,
        decoder: _Decoder,
        attention: Attention,
        sources: Sequence[list[int]],
    ) -> None:
        self._decoder, self._attention = decoder, attention
        self._spans = spans_of(np.array([len(source) for source in sources]))
        self._sources = [attention.memory_for(self._spans) for _ in decoder.layers]
        self._copy_source = decoder.head.copy_source(sources, self._spans)
        for texts in _pieces(sources):
            states, spans = encoder.encode(sources[texts], attention), self._spans[texts].copy()
            spans["first_query"] -= spans["first_query"][0]
            for layer, memory in zip(decoder.layers, self._sources, strict=True):
                attention.remember(layer.key_value(states), spans, memory)
            if self._copy_source:
                self._copy_source.remember(states, spans)
        self._ancestry = Ancestry(len(sources), len(decoder.layers), attention)

    def step(self, tokens: np.ndarray) -> None:
        decoder, attention, (texts, beam) = self._decoder, self._attention, tokens.shape
        positions = np.full(tokens.size, self._ancestry.length)
        states, rotations = decoder.embed(tokens.ravel(), positions), decoder.rotations(positions)
        ancestors = self._ancestry.advance(beam)
        self._spans["first_query"], self._spans["queries"] = np.arange(texts) * beam, beam
        layers = zip(decoder.layers, self._sources, self._ancestry.slots, strict=True)
        for layer, source, slots in layers:
            projected = layer.self_attention.enter(states)
            if rotations is not None:
                attention.rotate(projected, rotations, positions)
            attended = attention.attend_to_ancestors(projected, ancestors, slots)
            layer.self_attention.leave(attended, states)
            attended = attention.attend(layer.cross_attention.enter(states), self._spans, source)
            layer.cross_attention.leave(attended, states)
            layer.feed_forward(states)
        self._states = states

    def shortlist(
        self, totals: np.ndarray, bans: Bans, count: int, watched: np.ndarray
    ) -> Shortlist:
        log_probs, tokens, watched_log_probs = self._decoder.head.best_tokens(
            self._states, self._spans, self._copy_source, bans, count, watched
        )
        texts, each_beam = np.arange(len(totals))[:, None], tokens.shape[2]
        candidates = (log_probs + totals[:, :, None]).reshape(len(totals), -1)
        best = np.argsort(-candidates, axis=1, kind="stable")[:, :count]
        tokens = tokens.reshape(len(totals), -1)[texts, best]
        return Shortlist(candidates[texts, best], best // each_beam, tokens, watched_log_probs)

    def branch(self, parents: np.ndarray) -> None:
        self._ancestry.branch(parents)

    def keep(self, texts: np.ndarray) -> None:
        self._spans = self._spans[texts]
        self._ancestry.keep(texts)
        if self._copy_source:
            self._copy_source.keep(texts)


def _pieces(sources: Sequence[list[int]]) -> Iterator[slice]:
    start = tokens = 0
    for place, source in enumerate(sources):
        if tokens and tokens + len(source) > _PIECE_TOKENS:
            yield slice(start, place)
            start, tokens = place, 0
        tokens += len(source)
    yield slice(start, None)
