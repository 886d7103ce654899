"""Telling the network where a token stands."""

import torch
from torch import Tensor


def _angles(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """(length, width / 2)"""
    half = width // 2
    frequencies = 10_000 ** (-torch.arange(half, device=device) / half)
    return torch.arange(start, start + length, device=device)[:, None] * frequencies


def sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """(length, width): sines in the first half, cosines in the second."""
    angles = _angles(start, length, width, device)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def fairseq_sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    half = width // 2
    frequencies = 10_000 ** (-torch.arange(half, device=device) / (half - 1))
    angles = torch.arange(start + 2, start + 2 + length, device=device)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def rotations(start: int, length: int, head_width: int, device: torch.device) -> Tensor:
    """(length, head width / 2) complex numbers of size 1, for `rotate`."""
    angles = _angles(start, length, head_width, device)
    return torch.complex(angles.cos(), angles.sin())


def rotate(heads: Tensor, turns: Tensor) -> Tensor:
    """Rotary positions (Su et al. 2021) for (batch, heads, length, head width) queries or keys.

    Sinusoids are added to embeddings, which can outgrow and drown them. A rotation cannot drown.
    """
    pairs = torch.view_as_complex(heads.float().unflatten(3, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(3).to(heads.dtype)
