"""Hints that only repeat a figure. A small model loses fewer of those that are marked."""

import re
from collections.abc import Iterator

from ncls_cli.hints.hint import Hint

# It may be a score, a time or a range. It is no part of a placeholder, of COVID-19 or of 5G.
_FIGURE = re.compile(
    r"(?<![A-Za-z0-9{.,:/–-])(?P<digits>[0-9]++(?:[.,:/–-][0-9]++)*+)(?![A-Z])"
    r"(?:(?P<percent> ?%| per ?cent\b)|(?:st|nd|rd|th)\b)?"
)


def figure_hints(text: str) -> Iterator[Hint]:
    """Subwords such as "14%" hold the sign too, so "14 per cent" could not be copied unaided."""
    for match in _FIGURE.finditer(text):
        sign = "%" if match["percent"] else ""
        yield Hint(*match.span(), match["digits"] + sign, certain=True)
