"""Cutting a Chinese sentence that is full of figures, so that each stays with what it counts."""

import re

_CLAUSE_END = re.compile(r"(?<=[，；])(?!\d{3}(?![\d.]))")  # not inside 1，200
_FIGURE = re.compile(r"(?<!\{)\d(?:[\d.,:-]|[年月日时点至到](?=\d))*")  # a date or a time is one
_MOST_FIGURES = 2  # in a piece, unless one clause has more


def with_few_figures(sentence: str) -> list[str]:
    """Runs of whole clauses. Made to write many figures at once, a small model only lists them."""
    pieces, figures = [""], 0
    for clause in _CLAUSE_END.split(sentence):
        own = len(_FIGURE.findall(clause))
        if own and figures and figures + own > _MOST_FIGURES:
            pieces.append("")
            figures = 0
        pieces[-1] += clause
        figures += own
    return pieces
