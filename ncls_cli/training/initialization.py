"""The weights that training starts from."""

import torch
from torch import nn

from ncls_cli.model.copying import Copier
from ncls_cli.model.transformer import CrossAttention, Transformer

_OPEN_GATE = 0.0
_SHUT_GATE = -2.0  # for a network that is trained already, and should not be upset


@torch.no_grad()
def initialize(network: Transformer, scheme: str) -> None:
    width = network.config.width
    for name, module in network.named_modules():
        if isinstance(module, nn.Linear):
            # A fused projection is several square ones, and Xavier's bound depends on the shape.
            for matrix in module.weight.split(width) if "key_value" in name else [module.weight]:
                nn.init.xavier_uniform_(matrix)
            module.bias.zero_()
        elif isinstance(module, nn.Embedding):
            nn.init.xavier_uniform_(module.weight)
    if scheme == "copying":
        _start_as_a_copier(network, width)
    for module in network.modules():
        if isinstance(module, Copier):
            initialize_copier(module, gate=_OPEN_GATE)


@torch.no_grad()
def initialize_copier(copier: Copier, gate: float = _SHUT_GATE) -> None:
    """Its attention starts nearly even, and its gates at this logit."""
    for projection in (copier.query, copier.key):
        nn.init.xavier_uniform_(projection.weight, gain=0.5)
        projection.bias.zero_()
    copier.gates.weight.zero_()
    copier.gates.bias.fill_(gate)


def _start_as_a_copier(network: Transformer, width: int) -> None:
    """Silence every sublayer but cross-attention, which passes on what it reads unchanged.

    With a shared embedding, the decoder then favours the source's own tokens from the first
    update. A short run would otherwise spend much of its budget on finding that path.
    """
    for name, module in network.named_modules():
        if isinstance(module, nn.Embedding):
            module.weight.normal_(std=0.5 * width**-0.5)
        elif isinstance(module, nn.Linear) and name.endswith(".out"):
            module.weight.zero_()
    for module in network.modules():
        if isinstance(module, CrossAttention):
            nn.init.orthogonal_(module.out.weight)
            module.key_value.weight[width:] = module.out.weight.T
