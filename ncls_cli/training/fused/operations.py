"""The training kernels, as functions that autograd can differentiate."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ncls_cli.engines.compiled.library import Norm, round_up
from ncls_cli.training.fused import library
from ncls_cli.training.fused.library import address, kernels, matrix

_CHUNK_LOGITS = 2**24  # 32 MB, which is the most that malloc reuses


class _Layer(NamedTuple):
    weight: Tensor
    bias: Tensor | None
    norm_weight: Tensor | None = None
    norm_bias: Tensor | None = None
    rectifies: bool = False

    def forward(self, inputs: Tensor, residual: Tensor | None = None) -> Tensor:
        dtype = torch.bfloat16 if residual is None else residual.dtype
        outputs = torch.empty(*inputs.shape[:-1], len(self.weight), dtype=dtype)
        added = None if residual is None else matrix(residual)
        kernels().ncls_project(self._described(), matrix(inputs), added, matrix(outputs))
        return outputs

    def backward(self, inputs: Tensor, grad: Tensor) -> tuple[Tensor, Tensor, list[Tensor | None]]:
        """The gradients of the inputs, of the weight, and of the three vectors."""
        size, width = self.weight.shape
        grad_inputs = torch.empty_like(inputs)
        grad_weight = torch.empty(round_up(size, library.BLOCK), width)
        trained_bias = self.bias if self.bias is not None and self.bias.requires_grad else None
        vectors = [
            None if each is None else torch.zeros_like(each)
            for each in (trained_bias, self.norm_weight, self.norm_bias)
        ]
        gradients = library.Gradients(*map(address, (grad_weight, *vectors)))
        matrices = map(matrix, (inputs, grad, grad_inputs))
        kernels().ncls_project_backward(self._described(), *matrices, gradients)
        return grad_inputs, grad_weight[:size], vectors

    def _described(self) -> library.Projection:
        norm = Norm(address(self.norm_weight), address(self.norm_bias))
        return library.Projection(matrix(self.weight), address(self.bias), norm, self.rectifies)


class _Project(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, residual: Tensor | None, *parts: Any) -> Tensor:
        ctx.layer, ctx.adds = _Layer(*parts), residual is not None
        ctx.save_for_backward(inputs)
        return ctx.layer.forward(inputs, residual)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        grad = grads[0].contiguous()
        grad_inputs, grad_weight, vectors = ctx.layer.backward(*ctx.saved_tensors, grad)
        return grad_inputs, grad if ctx.adds else None, grad_weight, *vectors, None


def project(
    inputs: Tensor,
    linear: nn.Linear,
    norm: nn.LayerNorm | None = None,
    rectifies: bool = False,
    residual: Tensor | None = None,
) -> Tensor:
    """linear(inputs), after the norm or a ReLU. It is bf16, unless it is added to a residual."""
    norm_parts = (None, None) if norm is None else (norm.weight, norm.bias)
    return _Project.apply(inputs, residual, linear.weight, linear.bias, *norm_parts, rectifies)


class Attention(NamedTuple):
    """How each text's queries attend to its keys."""

    heads: int
    lengths: Tensor | None  # (batch,): of the keys, without their padding
    causal: bool = False
    rotation: Tensor | None = None

    def describe(self, attended: Tensor) -> library.Attention:
        texts, _, width = attended.shape
        pointers = address(self.lengths, torch.int64), address(self.rotation)
        return library.Attention(texts, self.heads, width // self.heads, self.causal, *pointers)


def _split(projected: Sequence[Tensor], width: int) -> library.Projected:
    return library.Projected(*(matrix(part) for each in projected for part in each.split(width, 2)))


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, attention: Attention, *projected: Tensor) -> Tensor:
        width = sum(each.size(2) for each in projected) // 3
        attended = projected[0].new_empty(*projected[0].shape[:2], width)
        parts = _split(projected, width)
        kernels().ncls_attention(attention.describe(attended), parts, matrix(attended))
        ctx.attention = attention
        ctx.save_for_backward(*projected)
        return attended

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        projected, grad = ctx.saved_tensors, grads[0].contiguous()
        results = list(map(torch.empty_like, projected))
        parts, grad_parts = (_split(each, grad.size(2)) for each in (projected, results))
        kernels().ncls_attention_backward(
            ctx.attention.describe(grad), parts, matrix(grad), grad_parts
        )
        return None, *results


def attend(attention: Attention, *projected: Tensor) -> Tensor:
    """Between them, the (batch, length, ...) tensors hold a query, a key and a value in turn."""
    return _Attend.apply(attention, *projected)


class Lexicon(NamedTuple):
    """Which tokens each label's source favours."""

    texts: Tensor  # (labels,): the label's row in the other two
    tokens: Tensor  # (batch, source, LEXICON_ENTRIES)
    strengths: Tensor  # the same


class _CrossEntropy(torch.autograd.Function):
    """As in model/cross_entropy.py, the gradients are made in the forward pass, chunk by chunk."""

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        attention: Tensor,
        gates: Tensor,
        lexicon: Lexicon | None,
        bias: Tensor | None,
        labels: Tensor,
        smoothing: float,
    ) -> tuple[Tensor, Tensor]:
        layer, losses = _Layer(weight, bias), torch.zeros(2, dtype=torch.float64)
        grad_states, grad_attention, grad_gates = map(torch.empty_like, (states, attention, gates))
        grad_weight = None
        rows = max(library.BLOCK, _CHUNK_LOGITS // len(weight))
        for start in range(0, len(states), rows):
            part, copying = slice(start, start + rows), None
            if lexicon is not None:
                copying = library.Copying(
                    *lexicon.tokens.shape[1:],
                    address(lexicon.texts[part], torch.int64),
                    address(lexicon.tokens, torch.int64),
                    address(lexicon.strengths),
                    *(address(t[part]) for t in (attention, gates, grad_attention, grad_gates)),
                )
            logits, wanted = layer.forward(states[part]), address(labels[part], torch.int64)
            kernels().ncls_cross_entropy(
                matrix(logits), wanted, smoothing, copying, address(losses, torch.float64)
            )
            grad_states[part], own, _ = layer.backward(states[part], logits)
            grad_weight = own if grad_weight is None else grad_weight.add_(own)
        ctx.gradients = grad_states, grad_weight, grad_attention, grad_gates
        smoothed, plain = (each.float() for each in losses)
        ctx.mark_non_differentiable(plain)
        return smoothed, plain

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        gradients = ctx.gradients
        del ctx.gradients  # they are scaled in place, so they serve only once
        return *(each.mul_(grads[0]) for each in gradients), *[None] * 4


def cross_entropy(
    states: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    smoothing: float,
    copying: tuple[Tensor, Tensor, Lexicon] | None,
) -> tuple[Tensor, Tensor]:
    """The smoothed and the plain loss of (labels, width) states, each summed over the labels.

    `copying` has the copier's (labels, source) attention and its (labels, 2) gates.
    """
    attention, gates, lexicon = copying or (torch.empty(0), torch.empty(0), None)
    return _CrossEntropy.apply(states, weight, attention, gates, lexicon, bias, labels, smoothing)
