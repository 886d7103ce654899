"""The operations whose fastest form depends on the device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ncls_cli.model.products import compiles_each_shape

_WORTH_COMPILING = 2**26  # multiplications. Fewer are sooner done in fp32, with no compiling.
_DENSE = torch.contiguous_format
_BITS = {torch.bfloat16: torch.int16, torch.float32: torch.int32}


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Attention over (batch, heads, length, head width) tensors, where the mask is true."""
    if query.device.type != "cpu" or (query.dtype == torch.float32 and not query.requires_grad):
        return F.scaled_dot_product_attention(query, key, value, attn_mask=mask)
    # On a CPU, the fused kernel is slower than plain products in bf16, and backwards.
    small = compiles_each_shape(query) and query.numel() * key.size(2) < _WORTH_COMPILING
    dtype = torch.float32 if small else value.dtype
    query, key, value = (part.to(dtype, memory_format=_DENSE) for part in (query, key, value))
    with torch.autocast("cpu", enabled=False):
        bias = torch.where(mask, 0.0, -torch.inf).to(dtype)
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


class Dropout:
    """For one batch. With a seed for each, there is no random state to save or to share."""

    def __init__(self, rate: float, seed: Sequence[int], device: torch.device) -> None:
        self._rate = rate
        self._bits = np.random.SFC64(list(seed))
        if device.type == "cuda":  # the fused kernel takes no other generator than the GPU's own
            torch.cuda.default_generators[device.index].manual_seed(int(self._bits.random_raw()))

    def __call__(self, states: Tensor) -> Tensor:
        if not self._rate:
            return states
        if states.device.type != "cpu":
            return F.dropout(states, self._rate)
        # torch has one generator for all threads. This one also serves four values with each draw.
        draws = self._bits.random_raw(states.numel() // 4 + 1).view(np.uint16)[: states.numel()]
        kept = torch.from_numpy((draws >= int(self._rate * 2**16)).view(np.uint8)).view_as(states)
        return (states * kept.to(states.dtype)).div_(1 - self._rate)


NO_DROPOUT = Dropout(0.0, [0], torch.device("cpu"))
