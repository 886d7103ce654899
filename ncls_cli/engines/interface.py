"""What the two engines have in common."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from ncls_cli.search.decoding import Decoding
from ncls_cli.workers import Workers

T = TypeVar("T")
R = TypeVar("R")


class Engine(Protocol):
    workers: Workers
    arithmetic: str  # its precision and device, such as "fp32 on cpu"

    def start(self, sources: Sequence[list[int]], decoder: str) -> Decoding:
        """Encode a batch for one of the network's decoders."""

    def lexicon(self, source: Sequence[int], decoder: str) -> np.ndarray:
        """Of a network that copies: each token's (source, entries) tokens, with -1 for none.

        The first entry is the token's copy.
        """

    def batch_size(self, beam: int, max_length: int) -> int:
        """How many inputs of a usual length to search at once."""

    def fit_in_memory(self, work: Callable[[Sequence[T]], list[R]], batch: Sequence[T]) -> list[R]:
        """`work(batch)`, in smaller parts if the device cannot hold it."""
        return work(batch)


def cpu_batch_size(width: int, beam: int) -> int:
    """What suits a processor's cache."""
    beams = 256 if width <= 384 else 128
    return max(1, beams // max(beam, 2))
