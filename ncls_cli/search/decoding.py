"""All that a search asks of an engine. Everything that crosses here is a small numpy array."""

from typing import NamedTuple, Protocol

import numpy as np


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
