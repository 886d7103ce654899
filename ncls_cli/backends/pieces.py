"""Translating a segment that is too long in pieces, and joining their hypotheses."""

from collections.abc import Callable, Sequence
from functools import reduce

from ncls_cli.backends.generator import Hypothesis, distinct
from ncls_cli.text.criteria import Criterion, segment
from ncls_cli.text.script import tidy_spaces
from ncls_cli.text.words import split_words
from ncls_cli.warnings import TextWarning, merged

# From the study in docs/segmentation.md.
_CRITERION: Criterion = "punct-max"
LONGEST_SENTENCE = 50  # words

_IN_PIECES = TextWarning(
    "note",
    "a long segment was translated in pieces",
    "{count} of {total} texts had a long segment that was translated in pieces",
)


def cut_to_fit(text: str, fits: Callable[[str], bool], is_sentence: bool) -> list[str]:
    """A segment that the user made is cut only if the model cannot read it whole."""
    may_be_long = is_sentence and len(text) > LONGEST_SENTENCE  # jieba takes a second to start
    long = may_be_long and len(split_words(text)) > LONGEST_SENTENCE
    return _cut(text, fits, LONGEST_SENTENCE) if long or not fits(text) else [text]


def _cut(text: str, fits: Callable[[str], bool], length: int) -> list[str]:
    pieces = []
    for piece in segment(text, _CRITERION, length):
        pieces += [piece] if length == 1 or fits(piece) else _cut(piece, fits, length * 3 // 4)
    return pieces


def rejoin(lists: Sequence[list[Hypothesis]], count: int) -> list[Hypothesis]:
    """The best `count` ways to take one hypothesis from each list, by the sum of their scores."""

    def extend(heads: list[Hypothesis], tails: list[Hypothesis]) -> list[Hypothesis]:
        # The pair of ranks i and j has i * j - 1 others that are at least as good.
        pairs = [
            (head, tail) for rank, head in enumerate(heads, 1) for tail in tails[: count // rank]
        ]
        pairs.sort(key=lambda pair: -pair[0].score - pair[1].score)
        return distinct((_joined(*pair) for pair in pairs), count)

    return reduce(extend, lists)


def _joined(head: Hypothesis, tail: Hypothesis) -> Hypothesis:
    seam = tidy_spaces(f"{head.text[-1:]} {tail.text[:1]}")  # Chinese takes no space
    # A piece from the cache may have no features.
    features = {k: value + tail.features[k] for k, value in head.features.items() if tail.features}
    text = head.text[:-1] + seam + tail.text[1:]
    warnings = merged([head.warnings, tail.warnings, (_IN_PIECES,)])
    return Hypothesis(text, head.score + tail.score, features, head.cost + tail.cost, warnings)
