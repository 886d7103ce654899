"""Attention over texts that lie end to end, with no padding."""

import ctypes

import numpy as np

from ncls_cli.engines.compiled.library import SPAN, Heads, address, aligned, round_up
from ncls_cli.workers import count_threads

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

    def allocate(self, tokens: int) -> np.ndarray:
        return aligned((tokens, self._token_size), np.float16)

    def memory_for(self, spans: np.ndarray) -> np.ndarray:
        return self.allocate(round_up(int(spans["first_key"][-1] + spans["keys"][-1]), _STRIP))

    def rotate(self, projected: np.ndarray, rotations: np.ndarray, positions: np.ndarray) -> None:
        """The queries and keys of (rows, 3 * width), in place, each row by rotations[position]."""
        rows, stride = len(positions), 3 * self._width
        assert positions.dtype == np.int64 and rotations.shape[1] == self._heads.width // 2
        states = address(projected, rows, stride)
        self._library.ncls_rotate(
            self._rotated, rows, states, stride, rotations.ctypes.data, positions.ctypes.data
        )

    def remember(self, projected: np.ndarray, spans: np.ndarray, memory: np.ndarray) -> None:
        """Each row ends with a key and a value, or is only a key."""
        stride = projected.shape[1]
        start = address(projected, int(spans["first_query"][-1] + spans["keys"][-1]), stride)
        keys, values = (start + max(stride - n * self._width, 0) * _FLOAT_BYTES for n in (2, 1))
        self._library.ncls_remember(
            *self._texts(spans), keys, values, stride, memory.ctypes.data, count_threads()
        )

    def attend(self, projected: np.ndarray, spans: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """Each row starts with a query."""
        rows, stride = projected.shape
        result = aligned((rows, self._width), np.float32)
        arguments = address(projected, rows, stride), stride, memory.ctypes.data, result.ctypes.data
        self._library.ncls_attend(*self._texts(spans), *arguments, count_threads())
        return result

    def weigh(self, queries: np.ndarray, spans: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """(rows, longest text) weights of a lone head. Those beyond a text's end are left unset."""
        result = np.empty((len(queries), int(spans["keys"].max())), np.float32)
        arguments = address(queries, len(queries), self._width), memory.ctypes.data
        self._library.ncls_weigh(
            *self._texts(spans), *arguments, result.ctypes.data, result.shape[1]
        )
        return result

    def attend_to_ancestors(
        self, projected: np.ndarray, ancestry: np.ndarray, slots: np.ndarray
    ) -> np.ndarray:
        """Also stores each row's key and value, in the last slot of its (rows, length) ancestry."""
        assert ancestry.dtype == np.int32 and ancestry.flags.c_contiguous
        rows, length = ancestry.shape
        result = aligned((rows, self._width), np.float32)
        self._library.ncls_attend_to_ancestors(
            self._heads,
            rows,
            address(projected, rows, 3 * self._width),
            ancestry.ctypes.data,
            length,
            slots.ctypes.data,
            result.ctypes.data,
            count_threads(),
        )
        return result

    def _texts(self, spans: np.ndarray) -> tuple[Heads, int, int]:
        return self._heads, spans.ctypes.data, len(spans)
