"""Turning what a check has found into warnings that a reader can act on."""

import re
from collections.abc import Iterable

from ncls_cli.checking.doubt import Doubt
from ncls_cli.text.normalization import normalize
from ncls_cli.warnings import TextWarning, Warnings

_MOST_LISTED = 10  # of one kind, for one output
_LONGEST_QUOTE = 200


def as_warnings(kind: str, doubts: Iterable[Doubt], output: str, source: str) -> Warnings:
    """Each `span` is a part of the output as it stands, and each `expected` one of the source."""
    warnings = []
    for doubt in list(dict.fromkeys(doubts))[:_MOST_LISTED]:
        span, expected = _as_written(doubt.span, output), _as_written(doubt.expected, source)
        warnings.append(TextWarning(kind, _detail(kind, doubt), span=span, expected=expected))
    return tuple(warnings)


def _detail(kind: str, doubt: Doubt) -> str:
    span, expected = (f'"{(text or "")[:_LONGEST_QUOTE]}"' for text in (doubt.span, doubt.expected))
    if kind == "glossary":
        return f'{expected} is not rendered as "{doubt.reason}"'
    if kind == "repetition":
        return f'the output repeats "{doubt.reason[:60]}"'
    if kind == "unsupported":
        return f"no passage of the source is close to {span}"
    if kind == "negation" and doubt.reason == "lost":
        return f"the output lacks the negation in {expected}"
    if kind == "negation":
        return f"the source lacks the negation in {span}"
    if not doubt.span:
        return f"the output leaves out {expected}"
    if doubt.expected:
        return f"the output has {span} where the source has {expected}"
    verb = "state" if kind == "number" else "have"
    return f"the source does not {verb} {span}"


def _as_written(quote: str | None, text: str) -> str | None:
    """The checks read the normal form, in which ２３ is 23, and some skip addresses or case."""
    if not quote or quote in text:
        return quote
    forms = list(map(normalize, text))
    places = [place for place, form in enumerate(forms) for _ in form]
    start = "".join(forms).find(quote)
    if start >= 0:
        return text[places[start] : places[start + len(quote) - 1] + 1]
    if loose := re.search(r"\W*".join(map(re.escape, quote.split())), text, re.IGNORECASE):
        return loose[0]
    return max((word for word in quote.split() if word in text), key=len, default=None)
