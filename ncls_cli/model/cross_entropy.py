"""Label-smoothed cross-entropy, fused with the output projection."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ncls_cli.model.products import BLOCK, compiles_each_shape, summed_over_rows, times

# Logits are made for this many (token, word) pairs at a time. A CPU wants them in its cache.
_CHUNK_LOGITS = {"cpu": 2**22, "cuda": 2**28}
_FEWEST_BLOCKS = 3  # of rows in a chunk, since each chunk reads all the weights three times
_SIZE_MULTIPLE = 512


class _ProjectedCrossEntropy(torch.autograd.Function):
    """The gradient of the logits is their softmax less the target, so it is made in the forward
    pass, chunk by chunk, and no (tokens, vocabulary) tensor outlives its chunk.
    """

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        values: Tensor | None,
        tokens: Tensor | None,
        bias: Tensor | None,
        labels: Tensor,
        smoothing: float,
        train: bool,
    ) -> tuple[Tensor, Tensor]:
        device = states.device.type
        dtype = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else states.dtype
        )
        size = len(weight)
        mean_row = weight.mean(dim=0)
        inputs, table = states.to(dtype), weight.to(dtype)
        offsets = None if bias is None else bias.to(dtype)
        # A CPU would compile anew for each sample's size, and a GPU is slow at an odd size.
        spare = -size % _SIZE_MULTIPLE
        if spare and (states.is_cuda or (offsets is not None and compiles_each_shape(states))):
            offsets = table.new_zeros(size) if offsets is None else offsets
            table = F.pad(table, (0, 0, 0, spare))
            offsets = F.pad(offsets, (0, spare), value=-torch.inf)
        grad_states = torch.empty_like(states)
        grad_weight = None
        grad_values = torch.empty_like(values) if train and values is not None else None
        likelihood, excess = states.new_zeros(2)
        rows = max(_FEWEST_BLOCKS, _CHUNK_LOGITS[device] // size // BLOCK) * BLOCK
        for start in range(0, len(states), rows):
            part = slice(start, start + rows)
            chunk, wanted = inputs[part], labels[part, None]
            logits = times(chunk, table.T, offsets)
            if tokens is not None and values is not None:
                logits.scatter_add_(1, tokens[part], values[part].to(dtype))
            probs = logits.softmax(dim=1, dtype=dtype)  # else CUDA's autocast would give fp32
            # log p = logit - log Z, and the largest probability gives log Z without a second pass.
            log_z = logits.amax(dim=1).float() - probs.amax(dim=1).float().log()
            wanted_logits = logits.gather(1, wanted)[:, 0].float()
            likelihood += (wanted_logits - log_z).sum()
            excess += wanted_logits.sum()
            if train:
                probs.scatter_(
                    1, wanted, (probs.gather(1, wanted).float() - 1 + smoothing).to(dtype)
                )
                grad_states[part] = times(probs, table)
                grad_weight = summed_over_rows(probs, chunk, grad_weight)
                if tokens is not None and grad_values is not None:
                    grad_values[part] = probs.gather(1, tokens[part])
        # The uniform part of the smoothed target is linear in the weights, so needs no logits.
        state_sum = states.sum(dim=0)
        excess -= (state_sum * mean_row).sum() + (0 if bias is None else bias.mean() * len(states))
        if values is not None:
            excess -= values.sum() / size
        if grad_values is not None:
            grad_values -= smoothing / size
        if grad_weight is not None:
            grad_states -= smoothing * mean_row
            grad_each_row = -smoothing / size * state_sum
            ctx.save_for_backward(grad_states, grad_weight[:size], grad_each_row, grad_values)
        plain = -likelihood
        ctx.mark_non_differentiable(plain)
        return plain + smoothing * excess, plain

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (states, weight, each_row, values), scale = ctx.saved_tensors, grads[0]
        # The weights can be most of a model, so their gradient is copied once, and scaled there.
        weight = weight.to(states.dtype, copy=True)
        torch.addcmul(each_row * scale, weight, scale, out=weight)
        return states * scale, weight, None if values is None else values * scale, *[None] * 5


def cross_entropy(
    states: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    smoothing: float,
    tokens: Tensor | None = None,
    values: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The smoothed and the plain loss of (labels, width) states, each summed over the labels.

    The bias is a constant. `values` are added to the logits of `tokens`, both (labels, count).
    """
    constants = tokens, bias, labels, smoothing, torch.is_grad_enabled()
    return _ProjectedCrossEntropy.apply(states, weight, values, *constants)
