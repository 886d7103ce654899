"""Favouring translations and copies of the source tokens that the decoder attends to.

After Zhu et al. 2020 and Arthur et al. 2016. They mix two distributions, which makes a small model
stutter. Here a bonus is added to the logits, before the one softmax:

    logit(y) += COPY_SCALE * gate * sum over places j of attention(j) * strength(source[j], y)

Copies and translations have a gate each, so one decoder can write in either language.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ncls_cli.model.config import COPY_SCALE, LEXICON_ENTRIES
from ncls_cli.model.layers import Linear
from ncls_cli.text.vocabulary import PAD


class Bonus(NamedTuple):
    """What to add to which logits. A token may be named more than once."""

    tokens: Tensor  # (batch, source * LEXICON_ENTRIES)
    values: Tensor  # (batch, target, source * LEXICON_ENTRIES)


class CopySource(NamedTuple):
    """A batch of sources, as each step of a decoder reads them."""

    keys: Tensor  # (batch, source, width)
    padding: Tensor  # (batch, 1, source)
    tokens: Tensor  # (batch, source * LEXICON_ENTRIES)
    strengths: Tensor  # (batch, 1, source, LEXICON_ENTRIES)

    def of(self, rows: Tensor) -> "CopySource":
        return CopySource(*(part[rows] for part in self))


def copy_gates(logits: Tensor) -> Tensor:
    return COPY_SCALE * logits.float().sigmoid()


class Copier(nn.Module):
    tokens: Tensor
    strengths: Tensor

    def __init__(self, width: int, source_size: int) -> None:
        super().__init__()
        self.query = Linear(width, width)
        self.key = Linear(width, width)
        self.gates = Linear(width, 2)
        # The lexicon. An empty entry has a strength of 0.
        self.register_buffer("tokens", torch.zeros(source_size, LEXICON_ENTRIES, dtype=torch.int32))
        self.register_buffer("strengths", torch.zeros(source_size, LEXICON_ENTRIES))

    def read(self, tokens: Tensor, states: Tensor) -> CopySource:
        """From the encoder's (batch, source) inputs and its (batch, source, width) outputs."""
        return CopySource(
            self.key(states) * states.size(2) ** -0.5,
            (tokens == PAD)[:, None],
            self.tokens[tokens].flatten(1).long(),
            self.strengths[tokens][:, None].float(),
        )

    def forward(self, states: Tensor, source: CopySource) -> Bonus:
        """For a decoder's (batch, target, width) states."""
        queries = self.query(states)
        with torch.autocast(states.device.type, enabled=False):  # too small to be worth bf16
            scores = queries.float() @ source.keys.float().mT
        attention = scores.masked_fill(source.padding, -torch.inf).softmax(dim=2)
        copy, translate = copy_gates(self.gates(states)).chunk(2, dim=2)
        gates = torch.cat([copy, translate.expand(-1, -1, LEXICON_ENTRIES - 1)], dim=2)
        values = attention[:, :, :, None] * gates[:, :, None] * source.strengths
        return Bonus(source.tokens, values.flatten(2))
