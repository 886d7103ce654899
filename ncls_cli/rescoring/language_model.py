"""An n-gram language model with interpolated Kneser-Ney smoothing, in sorted arrays.

An n-gram's key is made of its last word and its context's place among the keys one order below.
"""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

ORDER = 4

_START, _END, _UNKNOWN = range(3)
_RESERVED = {"<s>": _START, "</s>": _END, "<unk>": _UNKNOWN}


class Level(NamedTuple):
    """The n-grams of one order. The last share and back-off are those of anything unseen."""

    keys: np.ndarray
    shares: np.ndarray  # for each key, its discounted probability
    backoffs: np.ndarray  # for each context, the probability left to the order below


@dataclass(frozen=True)
class LanguageModel:
    ids: dict[str, int]
    levels: list[Level]

    def log_probabilities(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        """The log probability of each text's words and its end."""
        tokens = _stream(texts, lambda word: self.ids.get(word, _UNKNOWN))
        probabilities = np.full(len(tokens), 1 / (len(self.ids) - 1))
        contexts = np.zeros_like(tokens)
        for level in self.levels:
            keys = contexts * len(self.ids) + tokens  # negative after an unseen context
            places = np.searchsorted(level.keys, keys).clip(max=len(level.keys) - 1)
            places[level.keys[places] != keys] = -1
            probabilities = level.shares[places] + level.backoffs[contexts] * probabilities
            contexts = np.roll(places, 1)
        owners = np.cumsum(tokens == _END) - (tokens == _END)
        return np.bincount(owners, np.where(tokens == _START, 0, np.log(probabilities)))


def train_language_model(texts: Iterable[Sequence[str]]) -> LanguageModel:
    """Count and smooth the n-grams of tokenized texts."""
    ids = dict(_RESERVED)
    tokens = _stream(texts, lambda word: ids.setdefault(word, len(ids)))
    orders, contexts = [], np.zeros_like(tokens)
    for _ in range(ORDER):
        keys, places = np.unique(contexts * len(ids) + tokens, return_inverse=True)
        orders.append((keys, places))
        contexts = np.roll(places, 1)
    levels: list[Level] = []
    counted = np.flatnonzero(tokens != _START)
    while orders:
        keys, places = orders.pop()
        counts = np.bincount(places[counted], minlength=len(keys))
        context_count = len(orders[-1][0]) if orders else 1
        levels.insert(0, _smooth(keys, counts, keys // len(ids), context_count))
        # Lower orders count the distinct words that come before an n-gram.
        counted = counted[np.unique(places[counted], return_index=True)[1]]
    return LanguageModel(ids, levels)


def _stream(texts: Iterable[Sequence[str]], id_of: Callable[[str], int]) -> np.ndarray:
    tokens = array("q")
    for words in texts:
        tokens.extend([*[_START] * (ORDER - 1), *map(id_of, words), _END])
    return np.array(tokens)


def _smooth(keys: np.ndarray, counts: np.ndarray, contexts: np.ndarray, size: int) -> Level:
    once, twice = (max(1, int(np.sum(counts == times))) for times in (1, 2))
    discount = once / (once + 2 * twice)  # Ney et al. 1994
    totals, followers = (np.bincount(contexts, each, size) for each in (counts, counts > 0))
    shares = (counts - discount).clip(0) / totals.clip(1)[contexts]
    backoffs = np.where(totals > 0, discount * followers / totals.clip(1), 1)
    return Level(keys, np.append(shares, 0).astype("f4"), np.append(backoffs, 1).astype("f4"))
