"""From a decoder's states to tokens: the one place that search, scoring and training ask."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ncls_cli.model.copying import Copier, CopySource
from ncls_cli.model.cross_entropy import cross_entropy


class OutputHead(nn.Module):
    """The decoder's embedding as a linear layer, with the copier's bonus where there is one."""

    def __init__(
        self, embedding: nn.Embedding, bias: nn.Parameter | None, copier: Copier | None
    ) -> None:
        super().__init__()
        self.embedding = embedding
        self.bias = bias
        self.copier = copier

    def read(self, tokens: Tensor, states: Tensor) -> CopySource | None:
        """What the other methods need of the encoder's inputs and outputs."""
        return None if self.copier is None else self.copier.read(tokens, states)

    def log_probs(self, states: Tensor, source: CopySource | None) -> Tensor:
        """(batch, target, width) to (batch, target, vocabulary). It has no gradient.

        It is in fp32 whatever the network is in, since bf16 would tie the scores of N-best lists.
        """
        logits = F.linear(states, self.embedding.weight, self.bias).detach().float()
        if self.copier is not None:
            tokens, values = self.copier(states, source)
            logits.scatter_add_(2, tokens[:, None].expand_as(values), values.detach())
        return torch.log_softmax(logits, dim=2, out=logits)

    def loss(
        self,
        states: Tensor,
        source: CopySource | None,
        places: Tensor,
        labels: Tensor,
        smoothing: float,
        sample: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The smoothed and the plain loss, summed over these places of the flattened states."""
        tokens = values = None
        if self.copier is not None:
            tokens, values = self.copier(states, source)
            values = values.flatten(0, 1).index_select(0, places)
        weight, bias, labels, tokens = self.restrict(sample, labels, tokens)
        if tokens is not None:
            tokens = tokens.index_select(0, places // states.size(1))
        states = states.flatten(0, 1).index_select(0, places)
        return cross_entropy(states, weight, bias, labels, smoothing, tokens, values)

    def restrict(
        self, sample: Tensor | None, labels: Tensor, tokens: Tensor | None
    ) -> tuple[Tensor, Tensor | None, Tensor, Tensor | None]:
        """The softmax's weight and bias, and the labels and the copier's tokens as rows of those.

        A `sample` has for each token of the vocabulary the chance with which it was drawn, or 0 if
        it was not. The softmax is then estimated from those, the labels and the copier's tokens.
        """
        if sample is None:
            return self.embedding.weight, self.bias, labels, tokens
        chances = sample.index_fill(0, labels, 1.0)
        if tokens is not None:
            chances.index_fill_(0, tokens.flatten(), 1.0)
        rows = chances.nonzero()[:, 0]
        renumbered = (chances > 0).cumsum(0) - 1
        labels, tokens = renumbered[labels], None if tokens is None else renumbered[tokens]
        # A token that is drawn one time in ten stands for ten (Horvitz and Thompson 1952).
        offsets = -chances[rows].log() + (0 if self.bias is None else self.bias[rows])
        return self.embedding(rows), offsets, labels, tokens
