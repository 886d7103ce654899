"""The operations whose fastest form depends on the device."""

import torch
from torch import Tensor
from torch.nn import functional as F


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Attention over (batch, heads, length, head width) tensors, where the mask is true."""
    if query.device.type != "cpu" or (query.dtype == torch.float32 and not query.requires_grad):
        return F.scaled_dot_product_attention(query, key, value, attn_mask=mask)
    # On a CPU, the fused kernel is slower than plain products in bf16, and backwards.
    bias = torch.where(mask, 0.0, -torch.inf).to(query.dtype)
    scores = torch.add(bias, query @ key.mT, alpha=query.size(3) ** -0.5)
    return scores.softmax(dim=3) @ value
