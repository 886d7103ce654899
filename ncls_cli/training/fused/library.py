"""Loading the training kernels, and describing c/training.h to ctypes."""

import ctypes
from ctypes import POINTER, Structure, c_float, c_int, c_int64, c_void_p
from functools import cache

import torch
from torch import Tensor

from ncls_cli.engines.compiled.library import (
    Norm,
    chosen_set,
    fields,
    open_build,
    raise_for_memory,
)

_INTERFACE_VERSION = 1
BLOCK = 32  # rows and columns that the kernels multiply at a time
_STAND_INS = {"avx_vnni": "avx2"}  # for an instruction set with no build of its own


class Matrix(Structure):
    _fields_ = (*fields(c_void_p, "data"), *fields(c_int64, "rows columns stride is_float"))


class Projection(Structure):
    _fields_ = (("weight", Matrix), ("bias", c_void_p), ("norm", Norm), ("rectifies", c_int64))


class Gradients(Structure):
    _fields_ = fields(c_void_p, "weight bias norm_weight norm_bias")


class Attention(Structure):
    _fields_ = (
        *fields(c_int64, "texts heads head_width causal"),
        *fields(c_void_p, "lengths turns"),
    )


class Projected(Structure):
    _fields_ = fields(Matrix, "query key value")


class Copying(Structure):
    _fields_ = (
        *fields(c_int64, "source entries"),
        *fields(c_void_p, "texts tokens strengths attention gates grad_attention grad_gates"),
    )


_MATRIX, _LAYER, _PROJECTED = POINTER(Matrix), POINTER(Projection), POINTER(Projected)
_FUNCTIONS = {
    "ncls_project": (_LAYER, _MATRIX, _MATRIX, _MATRIX),
    "ncls_project_backward": (_LAYER, _MATRIX, _MATRIX, _MATRIX, POINTER(Gradients)),
    "ncls_attention": (POINTER(Attention), _PROJECTED, _MATRIX),
    "ncls_attention_backward": (POINTER(Attention), _PROJECTED, _MATRIX, _PROJECTED),
    "ncls_cross_entropy": (_MATRIX, c_void_p, c_float, POINTER(Copying), c_void_p),
}


def is_available() -> bool:
    """Only some instruction sets have a build, and $NCLS_KERNELS chooses here too."""
    return _load(chosen_set()) is not None


def kernels() -> ctypes.CDLL:
    library = _load(chosen_set())
    assert library is not None
    return library


@cache
def _load(instruction_set: str) -> ctypes.CDLL | None:
    build = _STAND_INS.get(instruction_set, instruction_set)
    if library := open_build(f"training_{build}", _INTERFACE_VERSION):
        for name, arguments in _FUNCTIONS.items():
            function = getattr(library, name)
            function.argtypes, function.restype = arguments, c_int
            function.errcheck = raise_for_memory
    return library


def matrix(tensor: Tensor) -> Matrix:
    """All its dimensions but the last are rows. It must outlive the result."""
    rows = tensor.view(-1, tensor.size(-1))
    assert rows.stride(1) == 1 and rows.dtype in (torch.float32, torch.bfloat16)
    return Matrix(rows.data_ptr(), *rows.shape, rows.stride(0), rows.dtype == torch.float32)


def address(tensor: Tensor | None, dtype: torch.dtype = torch.float32) -> int | None:
    """C takes the layout and the type on trust, so they are checked here."""
    if tensor is None:
        return None
    assert tensor.dtype == dtype and tensor.is_contiguous()
    return tensor.data_ptr()
