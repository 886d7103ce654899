"""torch's layers, as this network needs them."""

from torch import Tensor, nn

from ncls_cli.model.kernels import dropout


class Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Weights are loaded or initialized later. Random ones would cost time and memory."""


class Embedding(nn.Embedding):
    def reset_parameters(self) -> None:
        """As for Linear."""


class Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        return dropout(states, self.p) if self.training else states
