"""A table of scores in LaTeX. It needs no package, so a wide one is split instead of scaled."""

import re
from collections.abc import Sequence

from ncls_cli.reporting.tables import Style, Table, as_bytes

_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    # After \\, a [ or a * would be its argument. The rest would join a neighbour in a ligature.
    **{mark: f"{{{mark}}}" for mark in "[*`"},
}
# In points, for the article class at 10 points.
_PAGE, _PADDING, _WIDEST_TEXT, _ALL_NAMES = 345, 12, 130, 180
_MARKUP = re.compile(r"\\(?:textbf|rlap|dagger)|[{}$^]")
_CHARACTER = re.compile(r"\\[a-z]+(?:\{\})?|\\.|\{.\}|.")
_LONGEST_UNBROKEN = 12  # characters
_BREAK = r"\allowbreak{}"


def _escaped(text: str) -> str:
    escaped = "".join(_ESCAPES.get(character, character) for character in " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", escaped)


_STYLE = Style(_escaped, r"\textbf{%s}", r"$^\dagger$", r"\rlap{$^\dagger$}", "$^{%s}$", "$<$")


def as_latex(table: Table) -> bytes:
    """Scores that do not fit across the page go in further blocks, which repeat the names."""
    groups = [[list(map(_escaped, table.header))], *table.rows(_STYLE)]
    names = len(table.by) + 1
    widths = []
    for column in range(len(table.header)):
        cells = [row[column] for rows in groups for row in rows]
        most = min(_WIDEST_TEXT, _ALL_NAMES // names) if column < names else _WIDEST_TEXT
        widths.append(min(most, max(map(_width, cells))))
    lines = [r"\begin{table}", r"\centering"]
    for number, columns in enumerate(_blocks(widths, names)):
        if number:
            lines.append(r"\par\medskip")
        alignment = "".join("l" if column < names else "r" for column in columns)
        lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\hline"]
        for rows in groups:
            for row in rows:
                lines.append(" & ".join(_wrapped(row[c], widths[c]) for c in columns) + r" \\")
            lines.append(r"\hline")
        lines.append(r"\end{tabular}")
    lines.append(rf"\caption{{{_breakable(' '.join(table.legend(_STYLE)), 40) or 'Scores.'}}}")
    for signature in map(_escaped, table.signatures):
        parts = (_breakable(part, 60) for part in signature.split(_ESCAPES["|"]))
        joined = rf"\textbar{_BREAK}".join(parts)
        lines.append(rf"{{\raggedright\scriptsize\ttfamily {joined}\par}}")
    return as_bytes([*lines, r"\end{table}"])


def _blocks(widths: Sequence[float], names: int) -> list[list[int]]:
    """The columns of each block."""
    blocks = [list(range(names))]
    for column in range(names, len(widths)):
        needed = sum(widths[each] + _PADDING for each in (*blocks[-1], column))
        if needed > _PAGE and len(blocks[-1]) > names:
            blocks.append(list(range(names)))
        blocks[-1].append(column)
    return blocks


def _width(cell: str) -> float:
    """An estimate from Computer Modern's widths, which errs on the wide side."""
    width = 0.0
    for character in _CHARACTER.findall(_MARKUP.sub("", cell)):
        if character in "mwMW" or not character.isascii() or len(character) > 1:
            width += 10
        elif character.isupper() or character in "+=@":
            width += 7.5
        elif character in " .,:-()ilfjt":
            width += 3.9
        else:
            width += 5.6
    return width


def _wrapped(cell: str, width: float) -> str:
    if _width(cell) <= width or "$^" in cell:
        return cell
    return rf"\parbox[t]{{{width:.0f}pt}}{{\raggedright {_breakable(cell)}\strut}}"


def _breakable(text: str, longest: int = _LONGEST_UNBROKEN) -> str:
    """Let a line end inside a long word, such as a path."""
    words = []
    for word in text.split(" "):
        characters = re.findall(r"\\texttt\{\\char34\}|" + _CHARACTER.pattern, word)
        words.append(_BREAK.join(characters) if len(characters) > longest else word)
    return " ".join(words)
