"""All that a search asks of an engine. Everything that crosses here is a small numpy array."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from ncls_cli.engines.workers import Workers

T = TypeVar("T")
R = TypeVar("R")


class Bans(NamedTuple):
    """The tokens that a step of a search may not choose."""

    always: np.ndarray  # (count,)
    by_beam: np.ndarray  # (texts, beam, count), with -1 for none
    renormalize: bool  # the others share out their probability, or else keep the model's own


class Shortlist(NamedTuple):
    """Each text's best continuations, in falling order. A banned one scores minus infinity."""

    totals: np.ndarray  # (texts, count): log probabilities, with those of their beams
    parents: np.ndarray  # (texts, count): the beams that they continue
    tokens: np.ndarray  # (texts, count)
    # (texts, beam, watched): the log probabilities of the tokens that were asked for by name,
    # however unlikely. A search ends a hypothesis, or forces a word into it, through these.
    watched: np.ndarray


class Decoding(Protocol):
    """A batch of texts that are being written, a token at a time."""

    # Finished texts leave once they are this share of the batch, since leaving may cost a copy.
    idle_share: float

    def step(self, tokens: np.ndarray) -> None:
        """Read each beam's next token, of (texts, beam)."""

    def shortlist(
        self, totals: np.ndarray, bans: Bans, count: int, watched: np.ndarray
    ) -> Shortlist:
        """For beams with these (texts, beam) totals. `watched` is (texts, beam, any) tokens."""

    def branch(self, parents: np.ndarray) -> None:
        """The next step's beams continue these (texts, beam) earlier ones."""

    def keep(self, texts: np.ndarray) -> None:
        """Drop every text but these."""


class Engine(Protocol):
    workers: Workers

    def start(self, sources: Sequence[list[int]], decoder: str) -> Decoding:
        """Encode a batch for one of the network's decoders."""

    def batch_size(self, beam: int, max_length: int) -> int:
        """How many inputs of a usual length to search at once."""

    def fit_in_memory(self, work: Callable[[Sequence[T]], list[R]], batch: Sequence[T]) -> list[R]:
        """`work(batch)`, in smaller parts if the device cannot hold it."""
        return work(batch)


def cpu_batch_size(width: int, beam: int) -> int:
    """What suits a processor's cache."""
    beams = 256 if width <= 384 else 128
    return max(1, beams // max(beam, 2))
