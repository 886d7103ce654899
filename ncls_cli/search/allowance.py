"""Making a word cost more once a translation has it as often as its source calls for.

A small model loses track of what it has translated. Saying it again is cheap, and a length penalty
even rewards that. A copier's lexicon tells which tokens each token of the source may call for.
"""

from collections.abc import Sequence

import numpy as np

from ncls_cli.search.decoding import Bans, Decoding, Shortlist

_PENALTY = 2.0  # off the log probability. It was chosen on validation sentences.
_UNLIMITED = np.iinfo(np.int16).max


def allowances(listed: np.ndarray, copies: np.ndarray, words: np.ndarray) -> np.ndarray:
    """How often each token of the vocabulary is free. Only those in the mask `words` are limited.

    `listed` has the lexicon's entries for each token of the text, and `copies` each token that may
    be copied, from the text or from a hint. Both have -1 for none.
    """
    counts = [np.bincount(each[each >= 0], minlength=len(words)) for each in (listed, copies)]
    return np.where(words, np.maximum(*counts).clip(min=1), _UNLIMITED).astype(np.int16)


def total_penalty(tokens: Sequence[int], allowed: np.ndarray) -> float:
    written, counts = np.unique(np.array(tokens, np.int64), return_counts=True)
    return _PENALTY * float((counts - allowed[written]).clip(min=0).sum())


class WithAllowances(Decoding):
    def __init__(self, decoding: Decoding, allowed: np.ndarray) -> None:
        """`allowed` is (texts, vocabulary)."""
        self.idle_share = decoding.idle_share
        self._decoding, self._allowed = decoding, allowed
        self._texts = np.arange(len(allowed))  # those that are still in the batch
        self._history = np.empty((len(allowed), 1, 0), np.int64)  # (texts, beam, length)

    def step(self, tokens: np.ndarray) -> None:
        self._history = np.concatenate([self._history, tokens[:, :, None]], axis=2)
        self._decoding.step(tokens)

    def shortlist(
        self, totals: np.ndarray, bans: Bans, count: int, watched: np.ndarray
    ) -> Shortlist:
        """The model's own best continuations, in a new order."""
        found = self._decoding.shortlist(totals, bans, count, watched)
        rows = np.arange(len(totals))[:, None]
        lowered = found.totals - self._penalties(self._history[rows, found.parents], found.tokens)
        order = rows, np.argsort(-lowered, axis=1, kind="stable")
        asked = found.watched - self._penalties(self._history[:, :, None], watched)
        return Shortlist(lowered[order], found.parents[order], found.tokens[order], asked)

    def _penalties(self, before: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """For (texts, ...) tokens, each after its own (texts, ..., length) history."""
        written = (before == tokens[..., None]).sum(axis=-1)
        texts = self._texts.reshape(-1, *[1] * (tokens.ndim - 1))
        return np.float32(_PENALTY) * (written >= self._allowed[texts, tokens])

    def branch(self, parents: np.ndarray) -> None:
        self._history = self._history[np.arange(len(parents))[:, None], parents]
        self._decoding.branch(parents)

    def keep(self, texts: np.ndarray) -> None:
        self._texts, self._history = self._texts[texts], self._history[texts]
        self._decoding.keep(texts)
