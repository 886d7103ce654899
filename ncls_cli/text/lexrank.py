"""Sentence centrality by LexRank (Erkan and Radev 2004)."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

DAMPING = 0.85

_TERMS_AT_ONCE = 2048  # bounds the dense (sentences, terms) block


def similarities(sentences: Sequence[Sequence[str]]) -> np.ndarray:
    """(sentences, sentences) cosines of TF-IDF vectors, with IDF over these sentences."""
    count = len(sentences)
    tokens = list(chain.from_iterable(sentences))
    ids = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    token_terms = np.fromiter(map(ids.__getitem__, tokens), np.int64, len(tokens))
    token_rows = np.repeat(np.arange(count), list(map(len, sentences)))
    # One entry for each term of each sentence, in the order of the terms.
    cells, frequency = np.unique(token_terms * count + token_rows, return_counts=True)
    terms, rows = np.divmod(cells, count)
    spread = np.bincount(terms)
    # Without the added 1, a word that is in every sentence of a short text would weigh nothing.
    raw = frequency * np.log((count + 1) / spread)[terms]
    weights = raw / np.sqrt(np.bincount(rows, raw**2))[rows]

    # A term that one sentence has adds to its norm, and to no product.
    shared = spread[terms] > 1
    columns, rows, weights = (
        (np.cumsum(spread > 1) - 1)[terms[shared]],
        rows[shared],
        weights[shared],
    )
    cosines = np.zeros((count, count))
    width = int((spread > 1).sum())
    for start in range(0, width, _TERMS_AT_ONCE):
        part = slice(*np.searchsorted(columns, [start, start + _TERMS_AT_ONCE]))
        block = np.zeros((count, min(_TERMS_AT_ONCE, width - start)))
        block[rows[part], columns[part] - start] = weights[part]
        cosines += block @ block.T
    np.fill_diagonal(cosines, 1.0)
    return cosines


def centrality(cosines: np.ndarray, threshold: float | None) -> np.ndarray:
    """The stationary distribution of a damped walk. Without a threshold, edges are weighted."""
    count = len(cosines)
    edges = cosines.copy() if threshold is None else (cosines > threshold).astype(float)
    # With a loop, a sentence unlike all others would keep its walkers and rank as average.
    np.fill_diagonal(edges, 0.0)
    edges[~edges.any(axis=1)] = 1.0
    edges *= -DAMPING / edges.sum(axis=1, keepdims=True)
    edges[np.diag_indices(count)] += 1.0
    return np.linalg.solve(edges.T, np.full(count, (1 - DAMPING) / count))


def rank(sentences: Sequence[Sequence[str]], threshold: float | None) -> list[int]:
    """Places of the sentences, the most central first. A tie goes to the earlier."""
    scores = centrality(similarities(sentences), threshold)
    return np.argsort(-np.round(scores * len(scores), 8), kind="stable").tolist()
