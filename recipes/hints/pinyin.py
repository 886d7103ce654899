"""Learning which spans of Chinese are names: those whose pinyin is in the English translation."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from ncls_cli.hints.pinyin import candidates, features, romanize
from ncls_cli.jsonl import Record

# The share of each source that is read. Taiwan's names are left out, since few are in pinyin.
_SHARES = {"cctv": 1.0, "milwatch": 1.0, "mfa": 1.0, "world": 0.7, "news-headlines": 0.5}
_SHARES |= {"news-blurbs": 1.0, "usage": 0.5, "talks": 0.15, "horizon": 0.1, "tatoeba": 0.5}
_CAPITALISED = re.compile(r"\b(?=([A-Z][a-z']+)(?: ([A-Z][a-z']+))?)")
_ROUNDS = 120
_RATE = 0.5
_PENALTY = 0.4  # on the square of each weight
_LEAST_WEIGHT = 0.15


def train_name_finder(pairs: Sequence[Record]) -> dict[str, float]:
    rng = random.Random(0)
    numbers: dict[str, int] = defaultdict(count().__next__)
    rows, labels = [], []
    for pair in pairs:
        if rng.random() >= _SHARES.get(pair["source"], 0):
            continue
        text, spelled = pair["zh"], spelled_names(pair["en"])
        for candidate in candidates(text):
            name = romanize(text[candidate.start : candidate.end], candidate.surname)
            rows.append([numbers[feature] for feature in features(text, candidate)])
            labels.append(name.replace("'", "") in spelled)
    weights = _logistic_regression(np.array(rows), np.array(labels), len(numbers))
    return {f: float(weights[i]) for f, i in numbers.items() if abs(weights[i]) >= _LEAST_WEIGHT}


def spelled_names(english: str) -> set[str]:
    """The capitalised words and pairs of words, without apostrophes."""
    names = set()
    for match in _CAPITALISED.finditer(english):
        words = [w.removesuffix("'s").replace("'", "") for w in match.groups() if w]
        names |= {words[0], " ".join(words)}
    return names


def _logistic_regression(rows: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    """By Adagrad on all the (examples, features) rows at once."""
    weights, squares = np.zeros(size), np.full(size, 1.0)
    for _ in range(_ROUNDS):
        errors = 1 / (1 + np.exp(-weights[rows].sum(axis=1))) - labels
        gradient = (
            np.bincount(rows.ravel(), errors.repeat(rows.shape[1]), size) + _PENALTY * weights
        )
        squares = 0.95 * squares + gradient**2
        weights -= _RATE * gradient / np.sqrt(squares + 1)
    return weights
