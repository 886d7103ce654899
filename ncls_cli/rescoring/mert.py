"""Minimum error rate training (Och 2003), with every list searched at once."""

from collections.abc import Callable

import numpy as np

CorpusScore = Callable[[np.ndarray], np.ndarray]  # from (..., statistics) sums to (...) scores

_RESTARTS = 10
_MOST_PASSES = 12
_LEAST_GAIN = 1e-3  # of a pass, in points of the metric


def chosen_score(statistics: np.ndarray, choices: np.ndarray, metric: CorpusScore) -> float:
    """Score one choice from each list. `statistics` is (lists, hypotheses, statistics)."""
    return float(metric(statistics[np.arange(len(choices)), choices].sum(axis=0)))


def oracle_choices(statistics: np.ndarray, metric: CorpusScore) -> np.ndarray:
    """Choose from each list in turn what is best for the whole, until nothing improves.

    That is exact for a mean of scores, and a lower bound for BLEU.
    """
    choices = np.zeros(len(statistics), int)
    total, improved = statistics[:, 0].sum(axis=0), True
    while improved:
        improved = False
        for place, own in enumerate(statistics):
            totals = total - own[choices[place]] + own
            scores = metric(totals)
            if scores.max() > scores[choices[place]] + 1e-9:
                choices[place], total, improved = scores.argmax(), totals[scores.argmax()], True
    return choices


def fit_weights(
    features: np.ndarray, statistics: np.ndarray, metric: CorpusScore, start: np.ndarray, seed: int
) -> np.ndarray:
    """Weights for (lists, hypotheses, features), never worse on these lists than `start`.

    One run fits the noise of its lists too, so the runs are averaged (Cettolo et al. 2011).
    """
    features = features - features[:, :1]  # only differences within a list matter
    spread = np.sqrt(features.var(axis=1).mean(axis=0))
    varies = spread > 1e-9
    if not varies.any():
        return start
    features = features[:, :, varies] / spread[varies]
    rng = np.random.RandomState(seed)
    first = (start * spread)[varies]
    starts = [first, *rng.uniform(-1, 1, (_RESTARTS - 1, len(first)))]

    def score(weights: np.ndarray) -> float:
        return chosen_score(statistics, (features @ weights).argmax(axis=1), metric)

    def climb(weights: np.ndarray) -> np.ndarray:
        size, reached = len(weights), score(weights)
        for _ in range(_MOST_PASSES):
            before = reached
            for direction in (*rng.permutation(np.eye(size)), *rng.normal(size=(size, size))):
                step = best_step(features @ weights, features @ direction, statistics, metric)
                moved = weights + step * direction
                if (found := score(moved)) > reached:
                    weights, reached = moved / np.abs(moved).sum(), found
            if reached - before < _LEAST_GAIN:
                break
        return weights / max(np.abs(weights).sum(), 1e-12)

    runs = list(map(climb, starts))
    mean = np.mean(sorted(runs, key=score)[len(runs) // 2 :], axis=0)
    best = mean if score(mean) > score(first) else max(runs, key=score)
    weights = np.zeros_like(start)
    weights[varies] = best / spread[varies]
    return weights


def best_step(
    heights: np.ndarray, slopes: np.ndarray, statistics: np.ndarray, metric: CorpusScore
) -> float:
    """The step along a direction at which the winners of the lists score best.

    Each hypothesis is a line in the step. A list's winner changes only at the corners of its lines'
    upper envelope, which is walked from the left.
    """
    lists = np.arange(len(heights))
    winners = np.where(slopes == slopes.min(axis=1, keepdims=True), heights, -np.inf).argmax(axis=1)
    total = statistics[lists, winners].sum(axis=0)
    corners, changes = [], []
    while len(lists):
        rise = slopes[lists] - slopes[lists, winners, None]
        lead = heights[lists, winners, None] - heights[lists]
        crossings = np.divide(lead, rise, out=np.full_like(lead, np.inf), where=rise > 1e-12)
        nearest, successors = crossings.min(axis=1), crossings.argmin(axis=1)
        going = np.isfinite(nearest)
        lists, losers, winners = lists[going], winners[going], successors[going]
        corners.append(nearest[going])
        changes.append(statistics[lists, winners] - statistics[lists, losers])
    steps = np.concatenate(corners)
    if not len(steps):
        return 0.0
    order = steps.argsort(kind="stable")
    scores = metric(np.vstack([total, np.concatenate(changes)[order]]).cumsum(axis=0))
    edges = np.concatenate([[steps.min() - 1], steps[order], [steps.max() + 1]])
    best = np.where(np.diff(edges) > 1e-9, scores, -np.inf).argmax()
    return float(edges[best : best + 2].mean())
