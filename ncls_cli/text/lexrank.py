"""Sentence centrality by LexRank (Erkan and Radev 2004)."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

DAMPING = 0.85

_COMMON_SHARE = 50  # a term that is in more than one in so many sentences gets a dense column


def tf_idf(sentences: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's unit vector, with IDF over these sentences, as terms, rows and weights.

    There is one entry for each term of each sentence, in the order of the terms.
    """
    count = len(sentences)
    tokens = list(chain.from_iterable(sentences))
    ids = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    token_terms = np.fromiter(map(ids.__getitem__, tokens), np.int64, len(tokens))
    token_rows = np.repeat(np.arange(count), list(map(len, sentences)))
    cells, frequency = np.unique(token_terms * count + token_rows, return_counts=True)
    terms, rows = np.divmod(cells, count)
    # Without the added 1, a word that is in every sentence of a short text would weigh nothing.
    raw = frequency * np.log((count + 1) / np.bincount(terms))[terms]
    return terms, rows, raw / np.sqrt(np.bincount(rows, raw**2))[rows]


def similarities(sentences: Sequence[Sequence[str]]) -> np.ndarray:
    """(sentences, sentences) cosines of their TF-IDF vectors."""
    count, (terms, rows, weights) = len(sentences), tf_idf(sentences)
    spread = np.bincount(terms)
    # A term that one sentence has adds to its norm, and to no product.
    cosines = np.zeros((count, count))
    common = spread > max(1, count // _COMMON_SHARE)
    if common.any():
        block, own = np.zeros((count, common.sum())), common[terms]
        block[rows[own], (np.cumsum(common) - 1)[terms[own]]] = weights[own]
        cosines += block @ block.T
    # A rarer term's entries are neighbours, so each is paired with the one so many places on.
    places, gap = np.flatnonzero(~common[terms]), 1
    while len(places := places[places + gap < len(terms)]):
        places = places[terms[places + gap] == terms[places]]
        products = weights[places] * weights[places + gap]
        np.add.at(cosines, (rows[places], rows[places + gap]), products)
        np.add.at(cosines, (rows[places + gap], rows[places]), products)
        gap += 1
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
