"""Readying a network for inference: its device, its precision, and packed weights on a CPU.

int8 takes the compiled kernels where they were built, and torch's operations elsewhere.
Those are private to torch, so each is tried once, and where one is missing or wrong
the plain layer stays. Packed weights depend on the processor, and so are never stored.
"""

import logging
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn

from ncls_cli.errors import require
from ncls_cli.model.compiled.library import chosen_library
from ncls_cli.model.compiled.linear import CompiledLinear
from ncls_cli.model.hardware import choose_dtype
from ncls_cli.model.head import OutputHead
from ncls_cli.model.kernels import peak_of_magnitudes
from ncls_cli.model.transformer import Stack, Transformer

log = logging.getLogger(__name__)

Packer = Callable[[Tensor, Tensor | None], nn.Module]

_USUAL_ROWS = 128  # a hint for the layout
_QUANTIZED_AT_ONCE = 1024  # rows of a weight, so that no second copy of it is made
# Floats from 2**23 up are whole numbers. So adding this rounds, and leaves a byte in the low bits.
_ROUNDER = 2.0**23 + 128


class PackedLinear(nn.Module):
    """A linear layer whose weight is laid out for the processor once, and not at every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), _USUAL_ROWS)
        self._bias = None if bias is None else bias.to(dtype, copy=True)

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self._weight, self._bias, "none", [], "")


class Int8Linear(nn.Module):
    """Each output has a scale of its own, and so does each token, whatever shares its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype, top: int) -> None:
        super().__init__()
        integers, steps = torch.empty_like(weight, dtype=torch.int8), torch.empty(len(weight))
        for start in range(0, len(weight), _QUANTIZED_AT_ONCE):
            part = slice(start, start + _QUANTIZED_AT_ONCE)
            rows = weight[part].float()
            steps[part] = _peaks(rows)[:, 0] / top
            integers[part] = (rows / steps[part, None]).round_()
        self._weight = torch.ops.onednn.qlinear_prepack(integers, [_USUAL_ROWS, weight.size(1)])
        self._scales, self._zeros = steps / 127, torch.zeros(len(weight), dtype=torch.long)
        self._bias = None if bias is None else bias.to(dtype, copy=True)
        self._rounder = torch.full((weight.size(1),), _ROUNDER)  # a scalar is not vectorised

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        peaks, floats = _peaks(rows), rows.float()
        spare = None if floats is rows else floats
        rows = torch.addcdiv(self._rounder, floats, peaks.float(), value=127, out=spare)
        # Unsigned, around 128: for signed inputs oneDNN takes a path thousands of times slower.
        integers = rows.view(torch.int32).to(torch.uint8)
        weights = self._weight, self._scales, self._zeros
        sums = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, 128, *weights, None, 1.0, 0, states.dtype, "none", [], ""
        )
        if self._bias is None:
            sums.mul_(peaks)
        else:
            torch.addcmul(self._bias, sums, peaks, out=sums)
        return sums.view(*states.shape[:-1], -1)


def _peaks(rows: Tensor) -> Tensor:
    return peak_of_magnitudes(rows, dim=1).clamp_(min=1e-20)


def choose_packer(device: torch.device, precision: str) -> Packer | None:
    require(precision != "int8" or device.type == "cpu", "--precision int8 needs --device cpu")
    if precision == "int8" and (library := chosen_library()):
        return partial(CompiledLinear, library=library)
    dtype = choose_dtype(precision, device)
    return _packer(dtype, precision == "int8") if device.type == "cpu" else None


def pack_linear_layers(network: nn.Module, pack: Packer, centred: bool = False) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, OutputHead):
            module.pack(pack, centred)
        elif isinstance(module, nn.Linear):
            network.set_submodule(name, pack(module.weight, module.bias))
            del module.weight  # now, and not when the whole network has been copied


def ready_for_inference(network: Transformer, device: torch.device, precision: str) -> None:
    """In place. The network can then be neither trained nor saved."""
    compiled = precision == "int8" and chosen_library() is not None
    dtype = torch.float32 if compiled else choose_dtype(precision, device)
    network.requires_grad_(False)
    if pack := choose_packer(device, precision):
        pack_linear_layers(network, pack, centred=compiled)
    network.to(device, dtype)
    if pack and precision == "int8" and dtype == torch.float32:
        _halve_embeddings(network)


def _halve_embeddings(network: Transformer) -> None:
    """In fp32 they would outweigh all the int8 layers."""
    for stack in network.modules():
        if isinstance(stack, Stack):
            stack.embedding.half()


@cache
def _packer(dtype: torch.dtype, int8: bool) -> Packer | None:
    candidates: list[Packer] = []
    if torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        # Without VNNI, pairs of products are summed in 16 bits, which only 7-bit weights fit.
        candidates = [partial(Int8Linear, dtype=dtype, top=top) for top in (127, 63) if int8]
        candidates.append(partial(PackedLinear, dtype=dtype))
    pack = next((candidate for candidate in candidates if _works(candidate, dtype)), None)
    if int8 and pack not in candidates[:-1]:
        log.warning("this processor or this torch has no fast int8; using --precision auto")
    return pack


def _works(pack: Packer, dtype: torch.dtype) -> bool:
    """Inputs and weights that are all at their peak make the largest sums there can be."""
    try:
        found = pack(torch.ones(64, 64), torch.ones(64))(torch.ones(8, 64, dtype=dtype))
    except (AttributeError, RuntimeError):
        return False
    return bool((found - 65).abs().max() < 1)
