"""Matrix products for training on a CPU, where torch's own are slow in two cases.

In bf16, oneDNN compiles a kernel for each new shape, which takes several times as long as a small
product does, and every batch has another number of tokens. So the rows are multiplied as a whole
number of blocks and one padded block, and few shapes ever occur.

In fp32, torch uses MKL, which leaves AMD's AVX-512 idle. oneDNN is twice as fast there.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ncls_cli.model.hardware import is_amd_with_avx512

BLOCK = 128  # rows
_WORTH_ONEDNN = 2**27  # multiplications in fp32, which take longer than compiling does


def compiles_each_shape(tensor: Tensor) -> bool:
    return tensor.is_cpu and torch.is_autocast_enabled("cpu")


def _suits_onednn(rows: Tensor, outputs: int) -> bool:
    large = rows.is_cpu and rows.dtype == torch.float32 and rows.numel() * outputs >= _WORTH_ONEDNN
    return large and is_amd_with_avx512() and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _by_onednn(rows: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, matrix.T, bias, "none", [], "")


def _in_blocks(rows: Tensor) -> list[Tensor]:
    whole, rest = rows.tensor_split([len(rows) - len(rows) % BLOCK])
    return [whole, F.pad(rest, (0, 0, 0, -len(rest) % BLOCK))]


def times(rows: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    """rows @ matrix + bias"""
    if _suits_onednn(rows, matrix.size(1)):
        return _by_onednn(rows, matrix, bias)
    if not (rows.is_cpu and rows.dtype == torch.bfloat16):
        return F.linear(rows, matrix.T, bias)
    blocks = _in_blocks(rows)
    sizes = list(map(len, blocks))
    result = rows.new_empty(sum(sizes), matrix.size(1))
    for block, part in zip(blocks, result.split(sizes), strict=True):
        if bias is None:
            torch.mm(block, matrix, out=part)
        else:
            torch.addmm(bias, block, matrix, out=part)
    return result[: len(rows)]


def summed_over_rows(left: Tensor, right: Tensor, total: Tensor | None = None) -> Tensor:
    """left.T @ right, added in place to `total` if there is one."""
    if _suits_onednn(left, right.size(1)):
        product = _by_onednn(left.T, right)
        return product if total is None else total.add_(product)
    pairs = [(left, right)]
    if left.is_cpu and left.dtype == torch.bfloat16:
        pairs = [
            pair for pair in zip(_in_blocks(left), _in_blocks(right), strict=True) if len(pair[0])
        ]
    for one, other in pairs:
        total = one.T @ other if total is None else total.addmm_(one.T, other)
    assert total is not None
    return total


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if compiles_each_shape(rows):
            rows, weight, bias = rows.bfloat16(), weight.bfloat16(), bias.bfloat16()
        ctx.save_for_backward(rows, weight)
        return times(rows, weight.T, bias)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, ...]:
        (rows, weight), grad = ctx.saved_tensors, grads[0].contiguous()
        return times(grad, weight), summed_over_rows(grad, rows), grad.sum(dim=0)


def linear(states: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if not (compiles_each_shape(states) or _suits_onednn(states, len(weight))):
        return F.linear(states, weight, bias)
    return _Linear.apply(states.flatten(0, -2), weight, bias).unflatten(0, states.shape[:-1])
