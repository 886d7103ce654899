"""The operations whose fastest form depends on the device."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

_own = threading.local()
_BITS = {torch.bfloat16: torch.int16, torch.float32: torch.int32}


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Attention over (batch, heads, length, head width) tensors, where the mask is true."""
    if query.device.type != "cpu" or (query.dtype == torch.float32 and not query.requires_grad):
        return F.scaled_dot_product_attention(query, key, value, attn_mask=mask)
    # On a CPU, the fused kernel is slower than plain products in bf16, and backwards.
    bias = torch.where(mask, 0.0, -torch.inf).to(query.dtype)
    scores = torch.add(bias, query @ key.mT, alpha=query.size(3) ** -0.5)
    return scores.softmax(dim=3) @ value


def peak_of_magnitudes(values: Tensor, dim: int) -> Tensor:
    """Floats of one sign are ordered as their bits are, and a CPU compares integers faster."""
    return values.abs().view(_BITS[values.dtype]).amax(dim, keepdim=True).view(values.dtype)


def maximum(values: Tensor, dim: int) -> Tensor:
    if values.device.type != "cpu" or values.dtype != torch.bfloat16:
        return values.amax(dim)
    # Three times as fast by the bits, among which negative floats are in reverse order.
    bits = values.view(torch.int16)
    highest = bits.amax(dim)
    return torch.where(highest >= 0, highest, bits.amin(dim)).view(values.dtype)


def seed_dropout(device: torch.device, seed: Sequence[int]) -> None:
    """For this thread. With a seed for each batch, there is no random state to save or share."""
    _own.bits = np.random.SFC64(list(seed))
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(int(_own.bits.random_raw()))


def dropout(states: Tensor, rate: float) -> Tensor:
    if not rate or states.device.type != "cpu":
        return F.dropout(states, rate)
    # torch has one generator for all threads. This one also serves four values with each draw.
    draws = _own.bits.random_raw(states.numel() // 4 + 1).view(np.uint16)[: states.numel()]
    kept = torch.from_numpy((draws >= int(rate * 2**16)).view(np.uint8)).view_as(states)
    return (states * kept.to(states.dtype)).div_(1 - rate)
