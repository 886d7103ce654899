"""Finding the build of the kernels that suits this processor, and describing c/kernels.h to ctypes.

ctypes lets go of the interpreter's lock during each call, so workers run side by side.
"""

import ctypes
import math
import os
from contextlib import suppress
from ctypes import Structure, c_float, c_int, c_int64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ncls_cli.errors import BadSetting

# The fastest first. In avx512 and avx2, weights lose a bit.
INSTRUCTION_SETS = ("amx", "avx512_vnni", "avx_vnni", "avx512", "avx2", "neon")
NO_KERNELS = "torch"
_INTERFACE_VERSION = 2
_CACHE_LINE = 64  # bytes


def fields(kind: type, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Norm(Structure):
    _fields_ = fields(c_void_p, "weight bias")


class Stored(Structure):
    _fields_ = fields(c_void_p, "halves bytes scales centre")


class Linear(Structure):
    _fields_ = (
        *fields(c_int64, "inputs outputs"),
        *fields(c_void_p, "weights steps sums bias"),
        *fields(Norm, "before after"),
        *fields(c_int64, "activation adds"),
        *fields(Stored, "stored"),
    )


class Heads(Structure):
    _fields_ = fields(c_int64, "count width")


class Bonus(Structure):
    _fields_ = (
        *fields(c_void_p, "entries bounds attention gates"),
        *fields(c_int64, "beam longest"),
        *fields(c_float, "scale"),
    )


class Rules(Structure):
    _fields_ = (
        *fields(c_void_p, "banned repeats watched"),
        *fields(c_int64, "banned_count repeat_count watched_count renormalize"),
    )


ACTIVATIONS = (None, "relu", "gelu", "silu")
SPAN = np.dtype([(name, np.int64) for name in ("first_query", "queries", "first_key", "keys")])
ENTRY = np.dtype([("token", "i4"), ("place", "i4"), ("translates", "i4"), ("strength", "f4")])

_POINTER, _SIZE, _THREADS = c_void_p, c_int64, c_int
_LAYER, _HEADS = ctypes.POINTER(Linear), ctypes.POINTER(Heads)
_TEXTS = _HEADS, _POINTER, _SIZE  # the heads, the spans and their number
_CHOICE = ctypes.POINTER(Bonus), ctypes.POINTER(Rules), _SIZE
_ALLOCATING = {
    "ncls_pack": (_LAYER, _POINTER),
    "ncls_linear": (_LAYER, _SIZE, _POINTER, _POINTER, _THREADS),
    "ncls_attend": (*_TEXTS, _POINTER, _SIZE, _POINTER, _POINTER, _THREADS),
    "ncls_weigh": (*_TEXTS, _POINTER, _POINTER, _POINTER, _SIZE),
    "ncls_attend_to_ancestors": (_HEADS, _SIZE, *[_POINTER] * 2, _SIZE, *[_POINTER] * 2, _THREADS),
    "ncls_shortlist": (_LAYER, _SIZE, _POINTER, *_CHOICE, *[_POINTER] * 3, _THREADS),
}
_INFALLIBLE = {
    "ncls_rotate": (_HEADS, _SIZE, _POINTER, _SIZE, _POINTER, _POINTER),
    "ncls_remember": (*_TEXTS, _POINTER, _POINTER, _SIZE, _POINTER, _THREADS),
}


def chosen_set() -> str:
    """The one that $NCLS_KERNELS names, or else the fastest that runs here, or else NO_KERNELS."""
    usable = (name for name in INSTRUCTION_SETS if load(name))
    if not (named := os.environ.get("NCLS_KERNELS")):
        return next(usable, NO_KERNELS)
    if named != NO_KERNELS and not (named in INSTRUCTION_SETS and load(named)):
        choices = ", ".join([*usable, NO_KERNELS])
        raise BadSetting(f'$NCLS_KERNELS is "{named}", but this machine can only run: {choices}')
    return named


def chosen_library() -> ctypes.CDLL | None:
    return None if (name := chosen_set()) == NO_KERNELS else load(name)


@cache
def load(instruction_set: str) -> ctypes.CDLL | None:
    library = open_build(instruction_set, _INTERFACE_VERSION)
    return None if library is None else _described(library)


def open_build(name: str, interface_version: int) -> ctypes.CDLL | None:
    """None if it was not built, was built from other source, or needs another processor."""
    folder = Path(os.environ.get("NCLS_KERNEL_FOLDER") or Path(__file__).parent)
    for path in sorted(folder.glob(f"lib{name}.*so")):  # the suffix varies with Python
        with suppress(OSError):
            if (library := ctypes.CDLL(str(path))).ncls_probe() == interface_version:
                return library
    return None


def _described(library: ctypes.CDLL) -> ctypes.CDLL:
    for name, arguments in (_ALLOCATING | _INFALLIBLE).items():
        function = getattr(library, name)
        function.argtypes, function.restype = arguments, None
        if name in _ALLOCATING:
            function.restype, function.errcheck = c_int, raise_for_memory
    return library


def raise_for_memory(status: int, *_: object) -> None:
    if status:
        raise MemoryError


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An empty array that starts on a cache line, where vectors load fastest."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def address(floats: np.ndarray, *shape: int) -> int:
    """C takes the shape and the type on trust, so they are checked here."""
    assert floats.shape == shape and floats.dtype == np.float32 and floats.flags.c_contiguous
    return floats.ctypes.data


def round_up(count: Any, unit: int) -> Any:
    """A whole number, or an array of them."""
    return -(-count // unit) * unit
