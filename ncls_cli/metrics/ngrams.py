"""Counting the n-grams that two texts share."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise


def shared_ngrams(one: Sequence[str], other: Sequence[str], order: int) -> tuple[int, int, int]:
    """For order 1 or 2: how many they share, and how many each has."""
    ours: Sequence[Hashable] = one if order == 1 else list(pairwise(one))
    theirs: Sequence[Hashable] = other if order == 1 else list(pairwise(other))
    ones, others = set(ours), set(theirs)
    common = ones & others
    if len(ones) == len(ours) or len(others) == len(theirs):  # the usual case, and far quicker
        return len(common), len(ours), len(theirs)
    counts, other_counts = Counter(ours), Counter(theirs)
    return sum([min(counts[each], other_counts[each]) for each in common]), len(ours), len(theirs)


def f1(shared: int, one: int, other: int) -> float:
    """In rouge-score's order of operations, so that every figure rounds as its own does."""
    if not shared:
        return 0.0
    precision, recall = shared / one, shared / other
    return 2 * precision * recall / (precision + recall)
