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
    """(length, head width / 2, 2): the cosine and the sine of each angle, for `rotate`."""
    angles = _angles(start, length, head_width, device)
    return torch.stack([angles.cos(), angles.sin()], dim=2)


def rotate(heads: Tensor, rotation: Tensor) -> Tensor:
    """Rotary positions (Su et al. 2021) for (batch, heads, length, head width) queries or keys.

    Sinusoids are added to embeddings, which can outgrow and drown them. A rotation cannot drown.
    """
    pairs = heads.float().unflatten(3, (-1, 2))
    if torch.compiler.is_compiling():  # it can fuse no complex numbers
        (x, y), (cos, sin) = pairs.unbind(4), rotation.unbind(2)
        rotated = torch.stack([x * cos - y * sin, x * sin + y * cos], dim=4)
    else:
        rotated = torch.view_as_real(torch.view_as_complex(pairs) * torch.view_as_complex(rotation))
    return rotated.flatten(3).to(heads.dtype)
