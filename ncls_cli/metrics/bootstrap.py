"""Confidence intervals and paired significance, by resampling records (Koehn 2004)."""

from collections.abc import Iterator, Sequence

import numpy as np


def resampled_sums(rows: np.ndarray, samples: int, seed: int) -> Iterator[np.ndarray]:
    """Column sums of (records, statistics) over each resample.

    The draws depend only on the seed and the number of records, which pairs them between systems.
    """
    rng = np.random.RandomState(seed)  # unlike Generator, frozen across versions of numpy
    count = len(rows)
    for _ in range(samples):
        yield np.bincount(rng.randint(count, size=count), minlength=count) @ rows


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The 95% percentile interval of the resampled scores."""
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def p_value(difference: float, resampled_differences: np.ndarray) -> float:
    """How often resampling alone moves the difference, either way, by as much as was observed."""
    noise = np.abs(resampled_differences - resampled_differences.mean())
    return float((np.sum(noise >= abs(difference) - 1e-9) + 1) / (len(noise) + 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust the p-values of a family of tests, so that they bound the chance of any false one."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(np.argsort(p_values)):
        floor = max(floor, (len(p_values) - rank) * p_values[place])
        adjusted[place] = min(floor, 1.0)
    return adjusted
