"""A linear layer in int8, alone or in one pass with what comes before and after it."""

import ctypes

import torch
from torch import Tensor, nn

from ncls_cli.model.compiled.library import ACTIVATIONS, Linear, Norm, round_up

_TILE, _DEPTH = 32, 64  # as in c/quantization.h


class CompiledLinear(nn.Module):
    """Each output has a scale of its own, and so does each token, whatever shares its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None, library: ctypes.CDLL) -> None:
        super().__init__()
        self.library = library
        outputs, inputs = weight.shape
        self._bytes = torch.zeros(
            round_up(outputs, _TILE) * round_up(inputs, _DEPTH), dtype=torch.int8
        )
        self._floats = torch.zeros(3, round_up(outputs, _TILE))  # steps, sums and bias
        if bias is not None:
            self._floats[2, :outputs] = bias.detach()
        addresses = (part.data_ptr() for part in (self._bytes, *self._floats))
        self.description = Linear(inputs, outputs, *addresses)
        floats = weight.detach().float().contiguous()
        library.ncls_pack(self.description, floats.data_ptr())

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2).float().contiguous()
        return Fused(self)(rows).unflatten(0, states.shape[:-1]).to(states.dtype)


class Fused:
    """after(activation(layer(before(rows))) + residual), where any but the layer may be missing."""

    def __init__(
        self,
        layer: nn.Module,
        before: nn.LayerNorm | None = None,
        activation: str | None = None,
        adds: bool = False,
        after: nn.LayerNorm | None = None,
    ) -> None:
        assert isinstance(layer, CompiledLinear)
        self.library = layer.library
        self.description = own = Linear.from_buffer_copy(layer.description)
        own.before, own.after = _described(before), _described(after)
        own.activation, own.adds = ACTIVATIONS.index(activation), adds
        self._owners = layer, before, after  # of the memory that the description points into

    def __call__(self, rows: Tensor, residual: Tensor | None = None) -> Tensor:
        """The result is written over the residual, where there is one."""
        own, count = self.description, rows.size(0)
        result = residual if own.adds else torch.empty(count, own.outputs)
        assert result is not None
        inputs, outputs = address(rows, count, own.inputs), address(result, count, own.outputs)
        self.library.ncls_linear(own, count, inputs, outputs, torch.get_num_threads())
        return result


def _described(norm: nn.LayerNorm | None) -> Norm:
    if norm is None:
        return Norm()
    return Norm(*(address(part, *norm.normalized_shape) for part in (norm.weight, norm.bias)))


def address(floats: Tensor, *shape: int) -> int:
    """C takes the shape and the type on trust, so they are checked here."""
    assert floats.shape == shape and floats.dtype is torch.float32 and floats.is_contiguous()
    return floats.data_ptr()
