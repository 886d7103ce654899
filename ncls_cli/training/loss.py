"""Label-smoothed cross-entropy, fused with the output projection."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ncls_cli.model.transformer import Transformer
from ncls_cli.training.batches import Batch

# Logits are made for this many (token, word) pairs at a time. A CPU wants them in its cache.
_CHUNK_LOGITS = {"cpu": 2**22, "cuda": 2**28}


class _ProjectedCrossEntropy(torch.autograd.Function):
    """The gradient of the logits is their softmax less the target, so it is made in the forward
    pass, chunk by chunk, and no (tokens, vocabulary) tensor outlives its chunk.
    """

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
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
        grad_states = torch.empty_like(states)
        grad_weight = torch.zeros_like(weight) if train else None
        likelihood, excess = states.new_zeros(2)
        rows = max(1, _CHUNK_LOGITS[device] // size)
        for chunk, grad_chunk, wanted in zip(
            inputs.split(rows), grad_states.split(rows), labels[:, None].split(rows), strict=True
        ):
            logits = F.linear(chunk, table, bias)
            probs = logits.softmax(dim=1, dtype=dtype)  # else CUDA's autocast would give fp32
            # log p = logit - log Z, and the largest probability gives log Z without a second pass.
            log_z = logits.amax(dim=1).float() - probs.amax(dim=1).float().log()
            wanted_logits = logits.gather(1, wanted)[:, 0].float()
            likelihood += (wanted_logits - log_z).sum()
            excess += wanted_logits.sum()
            if grad_weight is not None:
                probs.scatter_(
                    1, wanted, (probs.gather(1, wanted).float() - 1 + smoothing).to(dtype)
                )
                grad_chunk.copy_(probs @ table)
                grad_weight += probs.T @ chunk
        # The uniform part of the smoothed target is linear in the weights, so needs no logits.
        state_sum = states.sum(dim=0)
        excess -= (state_sum * mean_row).sum() + (0 if bias is None else bias.mean() * len(states))
        if grad_weight is not None:
            grad_states -= smoothing * mean_row
            grad_weight -= smoothing / size * state_sum
            ctx.save_for_backward(grad_states, grad_weight)
        plain = -likelihood
        ctx.mark_non_differentiable(plain)
        return plain + smoothing * excess, plain

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        grad_states, grad_weight = ctx.saved_tensors
        return grad_states * grads[0], grad_weight * grads[0], None, None, None, None


def cross_entropy(
    states: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """The smoothed and the plain loss of (tokens, width) states, each summed over the tokens.

    The bias is a constant.
    """
    train = torch.is_grad_enabled()
    return _ProjectedCrossEntropy.apply(states, weight, bias, labels, smoothing, train)


def task_losses(
    network: Transformer, batch: Batch, smoothing: float
) -> dict[str, tuple[Tensor, Tensor]]:
    """`cross_entropy` for each of a batch's tasks, from one pass of the encoder."""
    encoded = network.encoder(batch.source)
    losses = {}
    for name, target in batch.targets.items():
        decoder = network.decoder(target.decoder)
        states = decoder(target.inputs, encoded).flatten(0, 1).index_select(0, target.places)
        losses[name] = cross_entropy(
            states, decoder.embedding.weight, decoder.output_bias, target.labels, smoothing
        )
    return losses
