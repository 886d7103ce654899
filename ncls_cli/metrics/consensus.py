"""Minimum Bayes risk: how well each hypothesis scores with the others as its references."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from ncls_cli.text.words import plain_tokens

MAX_REFERENCES = 128  # the first of a list, so that the work grows only in step with it

_CHRF_ORDER, _CHRF_BETA = 6, 2


def chrf_consensus(texts: Sequence[str]) -> np.ndarray:
    """The mean of sacrebleu's chrF, from 0 to 1."""
    orders = _overlaps(["".join(text.split()) for text in texts], _CHRF_ORDER)
    precision, recall, usable = np.sum(list(orders), axis=0)
    return _f_score(precision / usable.clip(1), recall / usable.clip(1), _CHRF_BETA).mean(axis=1)


def rouge_consensus(texts: Sequence[str]) -> np.ndarray:
    """The mean of ROUGE-1 and ROUGE-2, with no stemming."""
    orders = _overlaps(list(map(plain_tokens, texts)), 2)
    return np.mean([_f_score(precision, recall, 1) for precision, recall, _ in orders], axis=(0, 2))


def _f_score(precision: np.ndarray, recall: np.ndarray, beta: int) -> np.ndarray:
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall).clip(1e-12)


def _overlaps(texts: Sequence[Sequence[Hashable]], orders: int) -> Iterator[np.ndarray]:
    """For each order, (3, texts, references): precision, recall, and whether both have n-grams."""
    ids: dict[Hashable, int] = {}
    tokens = np.array([ids.setdefault(each, len(ids)) for text in texts for each in text], np.int64)
    lengths = np.array(list(map(len, texts)))
    owners = np.arange(len(texts)).repeat(lengths)
    ngrams, size = tokens, len(tokens) + 1  # no id reaches the size
    for shift in range(orders):
        if shift:
            ngrams = np.unique(ngrams[:-1] * size + tokens[shift:], return_inverse=True)[1]
        within = owners[: len(ngrams)] == owners[shift:]
        found, counts = np.unique((owners[shift:] * size + ngrams)[within], return_counts=True)
        matches = _clipped_matches(found // size, found % size, counts, len(texts))
        own = (lengths - shift).clip(0)[:, None]
        theirs = own[:MAX_REFERENCES].T
        yield np.stack([matches / own.clip(1), matches / theirs.clip(1), own * theirs > 0])


def _clipped_matches(
    owners: np.ndarray, ngrams: np.ndarray, counts: np.ndarray, texts: int
) -> np.ndarray:
    matches = np.zeros((texts, min(texts, MAX_REFERENCES)))
    bounds = np.searchsorted(owners, np.arange(texts + 1))
    allowed = np.zeros(ngrams.max(initial=0) + 1, np.int64)
    for reference in range(matches.shape[1]):
        own = slice(bounds[reference], bounds[reference + 1])
        allowed[ngrams[own]] = counts[own]
        matches[:, reference] = np.bincount(owners, np.minimum(counts, allowed[ngrams]), texts)
        allowed[ngrams[own]] = 0
    return matches
