"""Matrix products for training in bf16 on a CPU.

There oneDNN compiles a kernel for each new shape, which takes several times as long as a small
product does, and every batch has another number of tokens. So the rows are multiplied as a whole
number of blocks and one padded block, and few shapes ever occur.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

BLOCK = 128  # rows


def compiles_each_shape(tensor: Tensor) -> bool:
    return tensor.is_cpu and torch.is_autocast_enabled("cpu")


def _in_blocks(rows: Tensor) -> list[Tensor]:
    whole, rest = rows.tensor_split([len(rows) - len(rows) % BLOCK])
    return [whole, F.pad(rest, (0, 0, 0, -len(rest) % BLOCK))]


def times(rows: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    """rows @ matrix + bias"""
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
    pairs = [(left, right)]
    if left.is_cpu and left.dtype == torch.bfloat16:
        pairs = [
            pair for pair in zip(_in_blocks(left), _in_blocks(right), strict=True) if len(pair[0])
        ]
    for one, other in pairs:
        total = one.T @ other if total is None else total.addmm_(one.T, other)
    assert total is not None
    return total


class _BlockLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        rows, weight = rows.bfloat16(), weight.bfloat16()
        ctx.save_for_backward(rows, weight)
        return times(rows, weight.T, bias.bfloat16())

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, ...]:
        (rows, weight), grad = ctx.saved_tensors, grads[0].contiguous()
        return times(grad, weight), summed_over_rows(grad, rows), grad.sum(dim=0)


def block_linear(states: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return _BlockLinear.apply(states.flatten(0, -2), weight, bias).unflatten(0, states.shape[:-1])
