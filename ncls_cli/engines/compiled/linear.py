"""A linear layer in int8, in one pass with what comes before and after it."""

import ctypes
from typing import NamedTuple

import numpy as np

from ncls_cli.engines.compiled.library import ACTIVATIONS, Linear, Norm, address, aligned, round_up
from ncls_cli.model.weights import StoredArray
from ncls_cli.workers import count_threads

_TILE, _DEPTH = 32, 64  # as in c/quantization.h
_PACKED_AT_ONCE = 32 * _TILE  # rows, so that a large layer is never held whole as floats
_NORM_EPSILON = 1e-5


class LayerNorm(NamedTuple):
    weight: np.ndarray
    bias: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        centred = rows - rows.mean(axis=1, keepdims=True)
        variance = np.square(centred).mean(axis=1, keepdims=True)
        return centred / np.sqrt(variance + _NORM_EPSILON) * self.weight + self.bias


class Int8Linear:
    """after(activation(before(rows) @ weight.T + bias) + residual), with only the parts given.

    Each output has a scale of its own, and so does each row, whatever shares its batch.
    """

    def __init__(
        self,
        library: ctypes.CDLL,
        weight: StoredArray,
        bias: np.ndarray | None = None,
        *,
        before: LayerNorm | None = None,
        activation: str | None = None,
        adds: bool = False,
        after: LayerNorm | None = None,
        centre: np.ndarray | None = None,  # a row to take from every row of the weight
    ) -> None:
        outputs, inputs = weight.values.shape
        self._library = library
        self._bytes = aligned((round_up(outputs, _TILE), round_up(inputs, _DEPTH)), np.int8)
        self._floats = aligned((3, round_up(outputs, _TILE)), np.float32)  # steps, sums and bias
        self._bytes[:], self._floats[:] = 0, 0
        if bias is not None:
            self._floats[2, :outputs] = bias
        for first in range(0, outputs, _PACKED_AT_ONCE):
            rows = weight.floats(slice(first, first + _PACKED_AT_ONCE))
            rows = np.ascontiguousarray(rows if centre is None else rows - centre)
            library.ncls_pack(self._described(first, len(rows), inputs), rows.ctypes.data)
        self._norms = before, after  # the description only points into them
        self.description = layer = self._described(0, outputs, inputs)
        layer.before, layer.after = _described_norm(before, inputs), _described_norm(after, outputs)
        layer.activation, layer.adds = ACTIVATIONS.index(activation), adds

    def __call__(self, rows: np.ndarray, residual: np.ndarray | None = None) -> np.ndarray:
        """The result is written over the residual, where there is one."""
        layer, count = self.description, len(rows)
        result = residual if layer.adds else aligned((count, layer.outputs), np.float32)
        assert result is not None
        inputs, outputs = address(rows, count, layer.inputs), address(result, count, layer.outputs)
        self._library.ncls_linear(layer, count, inputs, outputs, count_threads())
        return result

    def _described(self, first: int, outputs: int, inputs: int) -> Linear:
        parts = [self._bytes[first:], *self._floats[:, first:]]
        return Linear(inputs, outputs, *(part.ctypes.data for part in parts))


def _described_norm(norm: LayerNorm | None, width: int) -> Norm:
    if norm is None:
        return Norm()
    return Norm(address(norm.weight, width), address(norm.bias, width))
