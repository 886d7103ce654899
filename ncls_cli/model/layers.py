"""torch's layers, as this network needs them."""

from torch import nn


class Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Weights are loaded or initialized later. Random ones would cost time and memory."""


class Embedding(nn.Embedding):
    def reset_parameters(self) -> None:
        """As for Linear."""
