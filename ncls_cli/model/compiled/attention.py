"""Attention over texts that lie end to end, with no padding."""

import ctypes

import numpy as np
import torch
from torch import Tensor

from ncls_cli.model.compiled.library import SPAN, Heads, round_up
from ncls_cli.model.compiled.linear import address

_STRIP = 16  # as in c/attention.h
_FLOAT_BYTES = 4


def spans_of(lengths: np.ndarray) -> np.ndarray:
    """For texts of these lengths, each of which attends to itself."""
    spans, padded = np.empty(len(lengths), SPAN), round_up(lengths, _STRIP)
    spans["first_query"], spans["first_key"] = lengths.cumsum() - lengths, padded.cumsum() - padded
    spans["queries"] = spans["keys"] = lengths
    return spans


class Attention:
    """The kernels for one shape of heads. Keys and values are kept in float16."""

    def __init__(self, library: ctypes.CDLL, width: int, heads: int) -> None:
        self._library, self._width = library, width
        self._heads, self._rotated = Heads(heads, width // heads), Heads(2 * heads, width // heads)
        self._token_size = 2 * heads * round_up(width // heads, _STRIP)

    def allocate(self, tokens: int) -> Tensor:
        return torch.empty(tokens, self._token_size, dtype=torch.float16)

    def memory_for(self, spans: np.ndarray) -> Tensor:
        return self.allocate(round_up(int(spans["first_key"][-1] + spans["keys"][-1]), _STRIP))

    def rotate(self, projected: Tensor, turns: Tensor, positions: np.ndarray) -> None:
        """The queries and keys of (rows, 3 * width), in place, each row by turns[position]."""
        rows, stride = len(positions), 3 * self._width
        assert positions.dtype == np.int64 and turns.size(1) == self._heads.width // 2
        states = address(projected, rows, stride)
        self._library.ncls_rotate(
            self._rotated, rows, states, stride, turns.data_ptr(), positions.ctypes.data
        )

    def remember(self, projected: Tensor, spans: np.ndarray, memory: Tensor) -> None:
        """Each row ends with a key and a value, or is only a key."""
        stride = projected.size(1)
        start = address(projected, int(spans["first_query"][-1] + spans["keys"][-1]), stride)
        keys, values = (start + max(stride - n * self._width, 0) * _FLOAT_BYTES for n in (2, 1))
        self._library.ncls_remember(
            *self._texts(spans), keys, values, stride, memory.data_ptr(), torch.get_num_threads()
        )

    def attend(self, projected: Tensor, spans: np.ndarray, memory: Tensor) -> Tensor:
        """Each row starts with a query."""
        rows, stride = projected.shape
        result = torch.empty(rows, self._width)
        arguments = address(projected, rows, stride), stride, memory.data_ptr(), result.data_ptr()
        self._library.ncls_attend(*self._texts(spans), *arguments, torch.get_num_threads())
        return result

    def weigh(self, queries: Tensor, spans: np.ndarray, memory: Tensor) -> Tensor:
        """(rows, longest text) weights of a lone head. Those beyond a text's end are left unset."""
        result = torch.empty(len(queries), int(spans["keys"].max()))
        arguments = address(queries, len(queries), self._width), memory.data_ptr()
        self._library.ncls_weigh(*self._texts(spans), *arguments, result.data_ptr(), result.size(1))
        return result

    def attend_to_ancestors(self, projected: Tensor, ancestry: np.ndarray, slots: Tensor) -> Tensor:
        """Also stores each row's key and value, in the last slot of its (rows, length) ancestry."""
        assert ancestry.dtype == np.int32 and ancestry.flags.c_contiguous
        rows, length = ancestry.shape
        result = torch.empty(rows, self._width)
        self._library.ncls_attend_to_ancestors(
            self._heads,
            rows,
            address(projected, rows, 3 * self._width),
            ancestry.ctypes.data,
            length,
            slots.data_ptr(),
            result.data_ptr(),
            torch.get_num_threads(),
        )
        return result

    def _texts(self, spans: np.ndarray) -> tuple[Heads, int, int]:
        return self._heads, spans.ctypes.data, len(spans)
