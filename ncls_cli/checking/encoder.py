"""What the checks need of a multilingual encoder. `backends` loads one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor


class Encoder(Protocol):
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width) unit vectors."""

    def token_vectors(self, texts: Sequence[str]) -> Sequence[tuple["Tensor", "Tensor"]]:
        """For each text, its (tokens, width) vectors, and which of the tokens are not special."""

    def token_spans(self, text: str) -> list[tuple[int, int]]:
        """Where each token that is not special lies in the text."""
