"""Summary-level longest common subsequences, a machine word of the table at a time.

rouge-score fills the table with Python integers, which is 8 times slower on news summaries, and
takes seconds for a sentence of 3,000 tokens. This keeps one bit a cell (Hyyrö 2004), and breaks
ties as rouge-score does, so the hits are the same.
"""

from collections import Counter
from collections.abc import Sequence


def union_lcs_hits(reference: Sequence[list[str]], candidate: Sequence[list[str]]) -> int:
    """Tokens of each reference sentence that lie in its LCS with any candidate sentence.

    No token is credited more often than the candidate has it (Lin 2004, as in ROUGE-1.5.5).
    """
    united: Counter[str] = Counter()
    for sentence in reference:
        places: dict[str, int] = {}  # for each token, a bit for each place that holds it
        for place, token in enumerate(sentence):
            places[token] = places.get(token, 0) | 1 << place
        covered = {place for other in candidate for place in _lcs(len(sentence), places, other)}
        united.update([sentence[place] for place in covered])
    available = Counter([token for sentence in candidate for token in sentence])
    return (united & available).total()


def _lcs(length: int, places: dict[str, int], other: list[str]) -> list[int]:
    """The places in the reference sentence of one longest common subsequence."""
    matches = [places.get(token, 0) for token in other]
    if not any(matches):
        return []
    # Bit i of a column is 0 where the LCS grows on taking in reference token i.
    everything = column = (1 << length) - 1
    columns = []
    for match in matches:
        if match:
            carry = column & match
            column = ((column + carry) | (column - carry)) & everything
        columns.append(column)
    found = []
    remaining = everything
    for match, column in zip(reversed(matches), reversed(columns), strict=True):
        # Walk up the column to the first cell that is a match or that forces a step left.
        stop = ((match | ~column) & remaining).bit_length()
        if not stop:
            break
        if match >> (stop - 1) & 1:
            stop -= 1
            found.append(stop)
        remaining = (1 << stop) - 1
    return found
