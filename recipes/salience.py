"""Fit the weights by which `salience` chooses sentences, and print them for text/salience.py.

Every three of an article's likeliest sentences are a possible summary, with a probability that
grows with its score. The weights climb the expected ROUGE-1, which is far less noisy than that of
the one best summary. It reads the first half of cnndm-1000 and the training split of
milwatch-zh-en, whose sentences have their translations in parallel-more.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.extraction import corpus, with_preamble
from ncls_cli.jsonl import Record
from ncls_cli.text.candidates import candidates_of
from ncls_cli.text.salience import LIKELIEST, WEIGHTS, Salience
from ncls_cli.text.words import plain_tokens

_PRIOR = {"centrality": 1, "position": 1, "long": -0.5, "title": 1, "novelty": 4}
_STEM_LETTERS = 6
_LEAST_TRANSLATED = 0.8  # of a Chinese article's sentences
_STEPS, _RATE, _SHARPNESS, _PULL_TO_PRIOR = 150, 0.15, 2.0, 0.1


class Summaries(NamedTuple):
    """Those that are possible for one article."""

    features: np.ndarray  # (summaries, weights)
    handicaps: np.ndarray
    rouge: np.ndarray


def _stems(text: str) -> Counter[str]:
    return Counter(token[:_STEM_LETTERS] for token in plain_tokens(text))


def _prior() -> np.ndarray:
    return np.array([_PRIOR.get(name, 0) for name in WEIGHTS], float)


def summaries_of(record: Record, field: str, english: Callable[[str], str]) -> Iterator[Summaries]:
    title = record.get("title", "")
    candidates = candidates_of(record["document"], title)
    sentences = [_stems(english(each.body)) for each in candidates]
    if fmean(map(bool, sentences)) < _LEAST_TRANSLATED:
        return
    salience, reference = Salience(candidates, title), _stems(record[field])
    order = np.argsort(-(salience.features @ _prior()[:-2] + salience.handicaps))
    places, features = salience.triples([each for each in order if sentences[each]][:LIKELIEST])
    if not len(places):
        return
    counts = np.array([[each[stem] for stem in reference] for each in sentences])
    shared = np.minimum(counts[places].sum(1), list(reference.values())).sum(1)
    lengths = np.array([each.total() for each in sentences])[places].sum(1)
    yield Summaries(
        features,
        salience.handicaps[places].sum(1),
        200 * shared / (lengths + reference.total()),
    )


def articles() -> Iterator[Summaries]:
    news = list(corpus("cnndm-1000"))[:500]
    for record in news + with_preamble(news)[::2]:
        yield from summaries_of(record, "summary", str)
    pairs = (each for each in corpus("parallel-more") if each["id"].startswith("milwatch"))
    by_ending = {each["zh"][-20:]: each["en"] for each in pairs}  # a dateline may have been cut
    for record in corpus("milwatch-zh-en"):
        if record["split"] == "train":
            yield from summaries_of(record, "target", lambda text: by_ending.get(text[-20:], ""))


def fit(examples: list[Summaries]) -> np.ndarray:
    weights, momentum = _prior(), np.zeros(len(WEIGHTS))
    for _ in range(_STEPS):
        gradient = np.zeros(len(WEIGHTS))
        for features, handicaps, rouge in examples:
            scores = _SHARPNESS * (features @ weights + handicaps)
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            gradient += features.T @ (chances * (rouge - chances @ rouge))
        momentum = 0.8 * momentum + gradient / len(examples) - _PULL_TO_PRIOR * (weights - _prior())
        weights = weights + _RATE * momentum
    return weights


def main() -> None:
    for name, weight in zip(WEIGHTS, fit(list(articles())), strict=True):
        print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    main()
