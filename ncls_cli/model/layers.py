"""torch's layers, as this network needs them."""

from torch import Tensor, nn
from torch.nn import functional as F

from ncls_cli.model.products import linear


class Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Weights are loaded or initialized later. Random ones would cost time and memory."""

    def forward(self, states: Tensor) -> Tensor:
        return linear(states, self.weight, self.bias)


class Embedding(nn.Embedding):
    def reset_parameters(self) -> None:
        """As for Linear."""

    def forward(self, tokens: Tensor) -> Tensor:
        # A dense gradient would be the whole table, filled with zeros for each batch.
        return F.embedding(tokens, self.weight, sparse=tokens.is_cpu)
