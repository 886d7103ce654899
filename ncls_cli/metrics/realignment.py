"""Recutting an output to its references' segments at minimum edit distance (Matusov et al. 2005).

Halving the segments (Hirschberg 1975) keeps one row of the table in memory at a time.
"""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np

from ncls_cli.errors import BadRecord
from ncls_cli.records import Text
from ncls_cli.text.script import HAN, WIDE_PUNCTUATION, tidy_spaces
from ncls_cli.text.sentences import CLOSERS

MAX_TOKENS = 100_000

_TOKEN = rf"[^\s{HAN}{WIDE_PUNCTUATION}]+|\S"
_ABSENT = -1  # the id of a reference's word that the output lacks

Alternatives = list[list[int]]  # one segment, in each reference


def reference_segments(references: Sequence[Text]) -> list[list[str]]:
    """Each segment's references. A string's segments are its lines."""
    cut = [
        ([line for line in text.split("\n") if line.strip()] if isinstance(text, str) else text)
        or [""]
        for text in references
    ]
    if len(set(map(len, cut))) > 1:
        counts = " and ".join(str(len(segments)) for segments in cut)
        raise BadRecord(
            f"the references have {counts} segments, but --realign needs the same number in each"
        )
    return [list(alternatives) for alternatives in zip(*cut, strict=True)]


def recut(text: str, segments: Sequence[Sequence[str]]) -> list[str]:
    """A line of the text for each segment, which is matched with its closest alternative."""
    tokens = _tokens(text)
    for reference in zip(*segments, strict=True):
        _tokens(" ".join(each or "-" for each in reference))  # only to check the limit
    ids: dict[str, int] = {}
    words = np.array([ids.setdefault(token[0].casefold(), len(ids)) for token in tokens], np.int32)
    encoded = [
        [[ids.get(token[0].casefold(), _ABSENT) for token in _tokens(one)] for one in alternatives]
        for alternatives in segments
    ]
    starts = [*(token.start() for token in tokens), len(text)]
    before = (text[start:end] for start, end in pairwise(starts))
    preferences = np.array([2, *map(_cut_preference, before)])
    places = [0, *(starts[cut] for cut in _cuts(words, preferences, encoded)), len(text)]
    return [tidy_spaces(text[start:end]) for start, end in pairwise(places)]


def _tokens(text: str) -> list[re.Match[str]]:
    tokens = list(islice(re.finditer(_TOKEN, text), MAX_TOKENS + 1))
    if len(tokens) > MAX_TOKENS:
        raise BadRecord(f"a text is over realignment's limit of {MAX_TOKENS:,} words")
    return tokens


def _cut_preference(token_and_space: str) -> int:
    """Among cuts of equal distance, one after a sentence is best, and then one after a line."""
    ends_sentence = token_and_space.rstrip().rstrip(CLOSERS).endswith(tuple(".!?。！？"))
    return (2 if ends_sentence else 0) + (1 if "\n" in token_and_space else 0)


def _cuts(words: np.ndarray, preferences: np.ndarray, segments: list[Alternatives]) -> list[int]:
    """The number of words before each segment but the first."""
    half = len(segments) // 2
    if not half:
        return []
    mirrored = [[one[::-1] for one in each] for each in reversed(segments[half:])]
    totals = _distances(words, segments[:half]) + _distances(words[::-1].copy(), mirrored)[::-1]
    cut = int(np.where(totals == totals.min(), preferences, -1).argmax())
    left = _cuts(words[:cut], preferences[: cut + 1], segments[:half])
    right = _cuts(words[cut:], preferences[cut:], segments[half:])
    return [*left, cut, *(cut + each for each in right)]


def _distances(words: np.ndarray, segments: list[Alternatives]) -> np.ndarray:
    """From each prefix of the words to the segments, less the prefix's length.

    With the length taken off, an insertion is free, and so a running minimum does them all.
    """
    row = np.zeros(len(words) + 1, np.int32)
    for alternatives in segments:
        rows = [row] * len(alternatives)
        for place, reference in enumerate(alternatives):
            for word in reference:
                new = rows[place] + 1
                np.minimum(new[1:], rows[place][:-1] - (words == word), out=new[1:])
                rows[place] = np.minimum.accumulate(new)
        row = np.minimum.reduce(rows)
    return row
