"""The operations whose fastest form depends on the device."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ncls_cli.model.products import compiles_each_shape

# True where a query may look. A GPU chooses FlashAttention only when it is given no such tensor.
Mask = Tensor | Literal["causal"] | None

_WORTH_COMPILING = 2**26  # multiplications. Fewer are sooner done in fp32, with no compiling.
_DENSE = torch.contiguous_format


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Mask) -> Tensor:
    """Attention over (batch, heads, length, head width) tensors."""
    if not query.is_cpu or (query.dtype == torch.float32 and not query.requires_grad):
        return _attend_fused(query, key, value, mask)
    # On a CPU, the fused kernel is slower than plain products in bf16, and backwards.
    small = compiles_each_shape(query) and query.numel() * key.size(2) < _WORTH_COMPILING
    dtype = torch.float32 if small else value.dtype
    query, key, value = (part.to(dtype, memory_format=_DENSE) for part in (query, key, value))
    if isinstance(mask, str):
        mask = torch.ones(query.size(2), key.size(2), dtype=torch.bool).tril()
    with torch.autocast("cpu", enabled=False):
        scores = (query * query.size(3) ** -0.5) @ key.mT
        if mask is not None:
            scores += torch.where(mask, 0.0, -torch.inf).to(dtype)
        return scores.softmax(dim=3) @ value


def _attend_fused(query: Tensor, key: Tensor, value: Tensor, mask: Mask) -> Tensor:
    if isinstance(mask, str):
        return F.scaled_dot_product_attention(query, key, value, is_causal=True)
    return F.scaled_dot_product_attention(query, key, value, attn_mask=mask)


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
