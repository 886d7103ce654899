"""The layers of transformer.py, built on the kernels from a network's stored weights."""

import ctypes
import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ncls_cli.engines.compiled.linear import Int8Linear, LayerNorm
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.weights import StoredArray, Weights

_POSITIONS_AT_ONCE = 512


@dataclass(frozen=True)
class LayerReader:
    config: NetworkConfig
    weights: Weights
    library: ctypes.CDLL

    def norm(self, name: str) -> LayerNorm:
        parts = (self.weights.read(f"{name}.{p}", self.config.width) for p in ("weight", "bias"))
        return LayerNorm(*(part.floats() for part in parts))

    def linear(self, name: str, outputs: int, inputs: int, **fused: Any) -> Int8Linear:
        weight = self.weights.read(f"{name}.weight", outputs, inputs)
        bias = self.weights.read(f"{name}.bias", outputs).floats()
        return Int8Linear(self.library, weight, bias, **fused)

    def embedding(self, stack: str, rows: int) -> StoredArray:
        table = self.weights.read(f"{stack}.embedding.weight", rows, self.config.width)
        if table.scales is None:  # in float32, it would outweigh all the int8 layers
            return StoredArray(table.values.astype(np.float16, copy=False))
        return table


class CompiledSublayer:
    """A residual branch's first and last linear layers, with its norm and its sum."""

    def __init__(
        self, reader: LayerReader, name: str, first: str, outputs: int, is_attention: bool
    ) -> None:
        config, norm = reader.config, reader.norm(f"{name}.norm")
        before, after = (norm, None) if config.pre_norm else (None, norm)
        activation = None if is_attention else config.activation
        inner = config.width if is_attention else outputs
        self.enter = reader.linear(
            f"{name}.{first}", outputs, config.width, before=before, activation=activation
        )
        self.leave = reader.linear(f"{name}.out", config.width, inner, adds=True, after=after)


class CompiledLayer:
    def __init__(self, reader: LayerReader, name: str) -> None:
        width, inner = reader.config.width, reader.config.feed_forward
        self.self_attention = CompiledSublayer(
            reader, f"{name}.self_attention", "query_key_value", 3 * width, is_attention=True
        )
        self._feed = CompiledSublayer(
            reader, f"{name}.feed_forward", "up", inner, is_attention=False
        )

    def feed_forward(self, states: np.ndarray) -> None:
        self._feed.leave(self._feed.enter(states), states)


class CompiledDecoderLayer(CompiledLayer):
    def __init__(self, reader: LayerReader, name: str, source_norm: LayerNorm | None) -> None:
        super().__init__(reader, name)
        width, name = reader.config.width, f"{name}.cross_attention"
        self.cross_attention = CompiledSublayer(reader, name, "query", width, is_attention=True)
        self.key_value = reader.linear(f"{name}.key_value", 2 * width, width, before=source_norm)


class CompiledStack:
    """What the encoder and a decoder have in common: embeddings and a closing norm."""

    def __init__(self, reader: LayerReader, name: str, embedding: StoredArray) -> None:
        self._config = config = reader.config
        self.embedding = embedding
        self._learned_positions = self._embedding_norm = None
        if count := config.learned_positions:
            table = reader.weights.read(f"{name}.positions.weight", count, config.width)
            self._learned_positions = table.floats()
        if config.embedding_norm:
            self._embedding_norm = reader.norm(f"{name}.embedding_norm")
        # The layers that read the stack's states apply this as they quantize them.
        self.norm = reader.norm(f"{name}.norm") if config.pre_norm else None

    def embed(self, tokens: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """(rows,) tokens at (rows,) positions, to (rows, width) states."""
        config, states = self._config, self.embedding.floats(tokens)
        if config.scale_embedding:
            states *= math.sqrt(config.width)
        if self._learned_positions is None:
            count = _enough_for(positions)
            states += _sinusoids(count, config.width, config.fairseq_sinusoids)[positions]
        else:
            states += self._learned_positions[positions]
        return self._embedding_norm(states) if self._embedding_norm else states

    def rotations(self, positions: np.ndarray) -> np.ndarray | None:
        """A table that has these positions, if the network has rotary positions."""
        if not self._config.rotary:
            return None
        return _rotations(_enough_for(positions), self._config.width // self._config.heads)


def _enough_for(positions: np.ndarray) -> int:
    return (int(positions.max()) // _POSITIONS_AT_ONCE + 1) * _POSITIONS_AT_ONCE


@cache
def _sinusoids(count: int, width: int, fairseq: bool) -> np.ndarray:
    """(count, width), as in positions.py."""
    half = width // 2
    first, steps = (2, half - 1) if fairseq else (0, half)
    angles = np.arange(first, first + count)[:, None] * 10_000.0 ** (-np.arange(half) / steps)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


@cache
def _rotations(count: int, head_width: int) -> np.ndarray:
    """(count, head width / 2, 2), as in positions.py."""
    sines, cosines = np.hsplit(_sinusoids(count, head_width, False), 2)
    return np.stack([cosines, sines], axis=2)
