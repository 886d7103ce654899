"""The tokens that would make a hypothesis repeat itself."""

from collections import Counter
from collections.abc import Sequence

import numpy as np


def loops(tokens: Sequence[int], size: int) -> bool:
    """Whether some n-gram of this size comes three times or more."""
    ngrams = Counter(zip(*(tokens[offset:] for offset in range(size)), strict=False))
    return any(count >= 3 for count in ngrams.values())


def forbidden_repeats(
    history: np.ndarray, size: int | None, words: np.ndarray | None
) -> np.ndarray:
    """For a (texts, beam, length) history, each beam's own (texts, beam, any), with -1 for none.

    They are the tokens that would repeat an n-gram of this size, and the last token again if it is
    in `words`, a mask over the vocabulary.
    """
    forbidden = [np.empty((*history.shape[:2], 0), np.int64)]
    if size and history.shape[2] >= size:
        forbidden.append(_completing_an_ngram(history, size))
    if words is not None:
        last = history[:, :, -1:]
        forbidden.append(np.where(words[last], last, -1))
    return np.concatenate(forbidden, axis=2)


def _completing_an_ngram(history: np.ndarray, size: int) -> np.ndarray:
    count = history.shape[2] - size + 1  # of the n-grams so far
    begins_alike = np.ones((*history.shape[:2], count), bool)
    for offset in range(size - 1):
        begins_alike &= (
            history[:, :, offset : offset + count] == history[:, :, count + offset, None]
        )
    # Few n-grams match, so the places that no beam needs are left out.
    needed = begins_alike.any(axis=(0, 1))
    return np.where(begins_alike[:, :, needed], history[:, :, size - 1 :][:, :, needed], -1)
