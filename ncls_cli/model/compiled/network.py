"""A Transformer whose linear layers are compiled, as a search runs it.

This follows transformer.py step by step, and shares its weights. But texts lie end to end with no
padding, and each is worked on alone, so that no output depends on what it is batched with.
"""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from ncls_cli.model.compiled.attention import Attention, spans_of
from ncls_cli.model.compiled.cache import CompiledCache
from ncls_cli.model.compiled.head import CompiledHead
from ncls_cli.model.compiled.linear import CompiledLinear, Fused
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.transformer import Decoder, DecoderLayer, EncoderLayer, Sublayer, Transformer
from ncls_cli.text.vocabulary import PAD

_PIECE_TOKENS = 256  # encoded together, so that their states stay in the processor's cache


@dataclass
class CompiledEncoded:
    tokens: Tensor  # (batch, source), padded
    spans: np.ndarray
    # The (tokens, width) states of a few texts, with spans whose queries count from their first.
    pieces: list[tuple[Tensor, np.ndarray]]


class _Branch:
    """A sublayer's two linear layers, with its norm and its residual sum."""

    def __init__(self, sublayer: Sublayer, first: nn.Module, activation: str | None = None) -> None:
        before, after = (sublayer.norm, None) if sublayer.pre_norm else (None, sublayer.norm)
        self.enter = Fused(first, before, activation)
        self.leave = Fused(sublayer.out, adds=True, after=after)


class _Layer:
    def __init__(self, layer: nn.Module, config: NetworkConfig) -> None:
        assert isinstance(layer, EncoderLayer | DecoderLayer)
        self.self_attention = _Branch(layer.self_attention, layer.self_attention.query_key_value)
        self.feed_forward = _Branch(layer.feed_forward, layer.feed_forward.up, config.activation)
        if isinstance(layer, DecoderLayer):
            self.cross_attention = _Branch(layer.cross_attention, layer.cross_attention.query)
            self.key_value = Fused(layer.cross_attention.key_value)

    def feed(self, states: Tensor) -> None:
        self.feed_forward.leave(self.feed_forward.enter(states), states)


class CompiledDecoder:
    def __init__(self, decoder: Decoder, config: NetworkConfig, attention: Attention) -> None:
        self.head = CompiledHead(decoder.head)
        self._stack, self._attention = decoder, attention
        self._layers = [_Layer(layer, config) for layer in decoder.layers]

    def start(self, encoded: CompiledEncoded) -> CompiledCache:
        attention = self._attention
        sources = [attention.memory_for(encoded.spans) for _ in self._layers]
        for layer, memory in zip(self._layers, sources, strict=True):
            for states, spans in encoded.pieces:
                attention.remember(layer.key_value(states), spans, memory)
        tokens = encoded.tokens[encoded.tokens != PAD]
        copy_source = self.head.read(tokens, encoded.spans, encoded.pieces)
        slots = [attention.allocate(0) for _ in self._layers]
        return CompiledCache(encoded.spans, sources, slots, copy_source)

    def step(self, tokens: Tensor, cache: CompiledCache) -> Tensor:
        """One position: (batch, beam) tokens to (batch, beam, width) states."""
        attention = self._attention
        embedded, turns = self._stack.embed(tokens, cache.position)
        states, positions = embedded.flatten(0, 1), np.zeros(tokens.numel(), np.int64)
        ancestry = cache.advance(beam=tokens.size(1))
        for layer, source, slots in zip(self._layers, cache.sources, cache.slots, strict=True):
            projected = layer.self_attention.enter(states)
            if turns is not None:
                attention.rotate(projected, turns, positions)
            attended = attention.attend_to_ancestors(projected, ancestry, slots)
            layer.self_attention.leave(attended, states)
            attended = attention.attend(layer.cross_attention.enter(states), cache.spans, source)
            layer.cross_attention.leave(attended, states)
            layer.feed(states)
        return self._stack.norm(states.view_as(embedded))


class CompiledNetwork:
    def __init__(self, network: Transformer, library: ctypes.CDLL) -> None:
        config = network.config
        self._stack = network.encoder
        self._layers = [_Layer(layer, config) for layer in network.encoder.layers]
        self._attention = Attention(library, config.width, config.heads)
        self._decoders = {
            name: CompiledDecoder(network.decoder(name), config, self._attention)
            for name in config.decoders
        }

    def decoder(self, name: str) -> CompiledDecoder:
        return self._decoders[name]

    def encode(self, tokens: Tensor) -> CompiledEncoded:
        spans, pieces = spans_of((tokens != PAD).sum(dim=1).numpy()), []
        for texts in _pieces(spans["keys"]):
            own = spans[texts].copy()
            own["first_query"] -= own["first_query"][0]
            pieces.append((self._encode(tokens[texts], spans_of(own["keys"])), own))
        return CompiledEncoded(tokens, spans, pieces)

    def _encode(self, tokens: Tensor, spans: np.ndarray) -> Tensor:
        attention, present = self._attention, tokens != PAD
        embedded, turns = self._stack.embed(tokens)
        states, positions = embedded[present], present.numpy().nonzero()[1].copy()
        memory = attention.memory_for(spans)
        for layer in self._layers:
            projected = layer.self_attention.enter(states)
            if turns is not None:
                attention.rotate(projected, turns, positions)
            attention.remember(projected, spans, memory)
            layer.self_attention.leave(attention.attend(projected, spans, memory), states)
            layer.feed(states)
        return self._stack.norm(states)


def _pieces(lengths: np.ndarray) -> Iterator[slice]:
    start = tokens = 0
    for place, length in enumerate(lengths.tolist()):
        if tokens and tokens + length > _PIECE_TOKENS:
            yield slice(start, place)
            start, tokens = place, 0
        tokens += length
    yield slice(start, None)


def compile_network(network: Transformer) -> CompiledNetwork | None:
    """None unless its linear layers were packed for the kernels."""
    layer = next((each for each in network.modules() if isinstance(each, CompiledLinear)), None)
    return None if layer is None else CompiledNetwork(network, layer.library)
