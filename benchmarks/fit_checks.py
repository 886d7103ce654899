"""Fit the weights of the checks for negations and lost clauses, on the WMT18-20 news pairs.

It prints each set of weights, and for several thresholds the false alarms and the finds.
"""

import random
import re
from collections.abc import Sequence

import numpy as np

from benchmarks import planted
from benchmarks.checks import translations
from ncls_cli.checking.alignment import Side, align
from ncls_cli.checking.checker import Pair
from ncls_cli.checking.negation import NegationSigns, negations
from ncls_cli.checking.omission import OmissionSigns, likeliest_loss
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.script import length_in_words

Rows = Sequence[Sequence[float]]

# Only to spare time: a pair with none of these has no negation to score.
_MAY_NEGATE = re.compile(r"(?i)[不没无未非勿否别莫毋]|n['’]t|not|\b(?:n[eo]|un|fail|without|dis)")
_FALSE_ALARMS = (0.003, 0.006, 0.01, 0.014, 0.02)
_WORDINESS = 0.15  # the standard deviation of the logarithm of a translator's usual length
_SHORT_SENTENCE = 16  # words. The pairs have few, and all of them are used.


def logistic_regression(wrong: Rows, right: Rows) -> np.ndarray:
    """By Newton's method, with a slight penalty on the weights."""
    signs = np.array([*wrong, *right], float)
    labels = np.arange(len(signs)) < len(wrong)
    weights = np.zeros(signs.shape[1])
    for _ in range(20):
        odds = np.exp(np.clip(signs @ weights, -30, 30))
        probabilities = odds / (1 + odds)
        curvature = (signs.T * probabilities / (1 + odds)) @ signs + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, signs.T @ (probabilities - labels) + weights)
    return weights.round(2)


def report(weights: np.ndarray, wrong: list[Rows], right: list[Rows], total: int) -> None:
    """A pair's score is that of its most doubtful row."""

    def scores(pairs: list[Rows]) -> np.ndarray:
        return np.array([max((weights @ row for row in rows), default=-np.inf) for rows in pairs])

    of_wrong, of_right = scores(wrong), np.sort(scores(right))
    for share in _FALSE_ALARMS:
        least = of_right[-int(share * total)]
        print(f"  at {least:.2f}: {share:.1%} false alarms, {np.mean(of_wrong >= least):.1%} found")


def aligned(pair: Pair) -> tuple[Side, Side]:
    return align(pair.output, pair.source, shipped_dictionary())


def fit_negation(pairs: list[Pair], rng: random.Random) -> None:
    def rows(pair: Pair) -> list[NegationSigns]:
        output, source = aligned(pair)
        return [signs for _, signs in negations(source, output)]

    wrong, right, lost = [], [], []
    for pair in pairs:
        if not _MAY_NEGATE.search(f"{pair.output} {pair.source}"):
            continue
        right.append(rows(pair))
        if changed := planted.lost_negation(pair, rng):
            wrong.append(rows(changed))
            # The lost negation is the one whose answers grew weakest.
            both = zip(right[-1], wrong[-1], strict=False)
            falls = [(sum(before[3:]) - sum(after[3:]), after) for before, after in both]
            if falls and max(falls)[0] > 0:
                lost.append(max(falls)[1])
    weights = logistic_regression(lost, [row for each in right for row in each])
    print(NegationSigns(*weights.tolist()))
    report(weights, list(wrong), list(right), len(pairs))


def _of_another_translator(signs: OmissionSigns, rng: random.Random) -> OmissionSigns:
    """Some write more than others, so the weights must not lean on these pairs' own lengths."""
    shift = rng.gauss(0, _WORDINESS)
    return signs._replace(shortness=signs.shortness + shift, fewer_words=signs.fewer_words + shift)


def fit_omission(pairs: list[Pair], rng: random.Random) -> None:
    used = [p for p in pairs if length_in_words(p.source) < _SHORT_SENTENCE or rng.random() < 0.1]
    halves = [changed for pair in used if (changed := planted.lost_half(pair, rng))]
    wrong, right = ([likeliest_loss(*aligned(pair))[1] for pair in each] for each in (halves, used))
    wrong, right = ([_of_another_translator(row, rng) for row in each] for each in (wrong, right))
    weights = logistic_regression(wrong, right)
    print(OmissionSigns(*weights.tolist()))
    report(weights, [[row] for row in wrong], [[row] for row in right], len(right))


def main() -> None:
    pairs = [pair for each in translations("valid").values() for pair in each]
    fit_negation(pairs, random.Random(1))
    fit_omission(pairs, random.Random(1))


if __name__ == "__main__":
    main()
