"""From a page's spans to its lines, without watermarks, and turned so that they read normally."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from ncls_cli.documents.inline import GAP, lowered, raised
from ncls_cli.documents.pdf.right_to_left import RIGHT_TO_LEFT
from ncls_cli.documents.pdf.spans import DOWNWARDS, UPRIGHT, Direction, DrawnPage, Span
from ncls_cli.text.normalization import normalize

# These are in units of the font's size.
_SPACE, _WIDEST_SPACE, _CELL_GAP = 0.15, 0.9, 1.5
_SMALLER = 0.85  # as a superscript is
_LARGE = 1.8  # as a watermark or a drop capital is

_NEAR_ROWS, _MOST_COLUMNS = 8, 50
_MARGIN = 0.11  # of a page's height, at the top and at the bottom
_LIST_LABEL = re.compile(r"\W|[(（\[]?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)）\]、]|\d\d?(?:\.\d\d?)+\.?")
_WIDE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef]")


@dataclass(slots=True, eq=False)
class Line:
    text: str
    left: float
    right: float
    baseline: float  # downwards from the top of the page
    size: float
    in_margin: bool = False
    is_row: bool = False  # of a table


@dataclass
class PageLines:
    lines: list[Line]  # those that run the way that most of the page's text does
    others: list[list[Line]]  # for each other direction


def usual_size(pieces: Iterable[Span | Line]) -> float:
    """The size that the most text has."""
    sizes = Counter[float]()
    for piece in pieces:
        sizes[round(piece.size, 1)] += len(piece.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def lines_of(page: DrawnPage) -> PageLines:
    """Join the spans that follow each other. The cells of a table stay apart."""
    groups: dict[Direction | None, list[Span]] = defaultdict(list)
    for span in _with_vertical_text_turned(_drawn_once(page.spans)):
        groups[span.direction].append(span)
    diagonal = groups.pop(None, [])
    turned = [_joined(spans, direction or UPRIGHT, page) for direction, spans in groups.items()]
    turned.sort(key=lambda lines: -sum(len(line.text) for line in lines))
    main, *others = turned or [[]]
    if labels := _without_watermarks(diagonal, usual_size(main) if diagonal else 0):
        others.append([Line(text, 0, 1, 3 * place, 1) for place, text in enumerate(labels)])
    return PageLines(main, others)


def _drawn_once(spans: list[Span]) -> list[Span]:
    """Text may be drawn twice, a hair apart, to look bold or to have a shadow."""
    kept, seen = [], dict[str, Span]()
    for span in spans:
        earlier = seen.get(span.text)
        # The two l's of "all" are close too, but they do not overlap.
        near = min(0.15 * span.size, 0.4 * (span.right - span.left))
        if not (
            earlier
            and abs(earlier.left - span.left) < near
            and abs(earlier.baseline - span.baseline) < 0.15 * span.size
        ):
            kept.append(span)
            seen[span.text] = span
    return kept


def _with_vertical_text_turned(spans: list[Span]) -> list[Span]:
    """Vertical Chinese or Japanese is drawn as upright characters, each under the last."""
    runs: list[list[Span]] = []
    for span in spans:
        if len(span.text) == 1 and span.direction is UPRIGHT and _WIDE.match(span.text):
            above = runs[-1][-1] if runs else span
            step = (above.baseline - span.baseline) / span.size
            if 0.4 < step < 1.35 and abs(above.left - span.left) < 0.7 * span.size:
                runs[-1].append(span)
            else:
                runs.append([span])
    vertical = [span for run in runs if len(run) > 3 for span in run]
    if vertical and 2 * len(vertical) > sum(len(span.text) for span in spans):
        vertical = [span for span in spans if span.direction is UPRIGHT and len(span.text) < 4]
    for span in vertical:
        top, middle = span.baseline + 0.88 * span.size, (span.left + span.right) / 2
        span.left, span.right, span.baseline = -top, span.size - top, middle - 0.38 * span.size
        span.direction, span.after_space = DOWNWARDS, False
    return spans


def _without_watermarks(diagonal: list[Span], body_size: float) -> list[str]:
    """Diagonal text is a watermark if it is large, faint or tiled, and else a chart's labels."""
    words = [span for span in diagonal if not span.is_faint and span.size < 1.3 * body_size]
    if not body_size:
        words = diagonal
    elif 3 * len({span.text for span in words}) <= len(words):
        return []
    text = "".join(f" {span.text}" if span.after_space else span.text for span in words)
    return [text] if text else []


def _joined(spans: list[Span], direction: Direction, page: DrawnPage) -> list[Line]:
    left, bottom, right, top = direction.turned(page.box)
    if any(RIGHT_TO_LEFT.match(span.text) for span in spans):
        spans = _from_the_left(spans)
    lines: list[Line] = []
    faint: list[Line] = []
    for span in spans:
        if span.right < left or span.left > right or not bottom - span.size < span.baseline < top:
            continue  # it is off the page, or has been cropped away
        line = Line(span.text, span.left, span.right, top - span.baseline, span.size)
        if lines and _continues(lines[-1], line):
            _append(lines[-1], line, span.after_space)
        else:
            lines.append(line)
            if span.is_faint:
                faint.append(line)
    margin = _MARGIN * (top - bottom)
    for line in lines:
        line.text = normalize(line.text[:-1] + "-" if line.text[-1] == "\xad" else line.text)
        line.in_margin = (
            not margin + line.size
            < line.baseline + 0.2 * line.size
            < top - bottom - margin + line.size
        )
    lines = [line for line in lines if line.text.strip()]
    size = usual_size(lines)
    large = [line for line in lines if line.size > _LARGE * size]
    lines = _with_drop_capitals_joined(lines, large)
    suspects = [line for line in faint + large if len(line.text) > 1]
    watermarks = {line.text for line in suspects[:200] if _is_over_text(line, lines, faint)}
    return [line for line in lines if not (line.text in watermarks and line in suspects)]


def _from_the_left(spans: list[Span]) -> list[Span]:
    """Libraries differ in how they order right-to-left text, so only its places are trusted."""
    rows: list[list[Span]] = []
    for span in spans:
        if rows and abs(rows[-1][-1].baseline - span.baseline) < 0.5 * span.size:
            rows[-1].append(span)
        else:
            rows.append([span])
    # The letters of a ligature share a place, and must come out reversed like the rest.
    ordered = (sorted(row, key=lambda span: -span.left)[::-1] for row in rows)
    return [replace(span, after_space=False) for row in ordered for span in row]


def _continues(line: Line, piece: Line) -> bool:
    small, large = sorted((line.size, piece.size))
    if abs(piece.baseline - line.baseline) > 0.6 * large:
        return False
    if large > _LARGE * small and len((line if line.size == small else piece).text) > 8:
        return False  # a drop capital, or a watermark
    return -0.6 * large < piece.left - line.right < _WIDEST_SPACE * large


def _append(line: Line, piece: Line, after_space: bool = False) -> None:
    gap, rise = piece.left - line.right, line.baseline - piece.baseline
    text, size = piece.text, max(line.size, piece.size)
    between_wide = _WIDE.match(line.text[-1:]) and _WIDE.match(text)
    space = " " if gap > (0.45 if between_wide else 0.04 if after_space else _SPACE) * size else ""
    if piece.size < _SMALLER * line.size and abs(rise) > 0.1 * line.size:
        text = raised(text) if rise > 0 else lowered(text)
    elif piece.size > line.size and len(line.text) < 4:
        if line.size < _SMALLER * piece.size and rise < -0.1 * piece.size:
            line.text = raised(line.text)  # the mark that opens a footnote
        line.size, line.baseline = piece.size, piece.baseline
    elif abs(rise) > 0.25 * size:
        text = GAP + text
    elif len(text) > len(line.text):
        line.size = piece.size
    line.text += space + text
    line.right = max(line.right, piece.right)


def _with_drop_capitals_joined(lines: list[Line], large: list[Line]) -> list[Line]:
    for capital in large[:50]:
        if len(capital.text.lstrip('“‘"')) != 1 or not capital.text[-1].isalpha():
            continue
        beside = [
            line
            for line in lines
            if _LARGE * line.size < capital.size
            and -0.3 * capital.size < line.left - capital.right < 0.6 * capital.size
            and -0.5 * line.size < capital.baseline - line.baseline < 0.9 * capital.size
        ]
        if beside:
            first = min(beside, key=lambda line: line.baseline)
            first.text = capital.text + first.text
            for line in beside:
                line.left = capital.left
            lines.remove(capital)
    return lines


def _is_over_text(mark: Line, lines: list[Line], faint: list[Line]) -> bool:
    """Whether a line is drawn across other text, as only a watermark is."""
    is_faint = mark in faint
    for line in lines:
        if not -0.5 * line.size < mark.baseline - line.baseline < 0.7 * mark.size:
            continue
        overlap = min(mark.right, line.right) - max(mark.left, line.left)
        is_body = line not in faint if is_faint else _LARGE * line.size < mark.size
        if overlap > 2 * line.size and is_body:
            return True
    return False


def rows_of(lines: Iterable[Line]) -> Iterator[Line]:
    """Lines at one height become one, as the cells of a table's row do."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        if rows and line.baseline - rows[-1][0].baseline < 0.6 * max(line.size, rows[-1][0].size):
            rows[-1].append(line)
        else:
            rows.append([line])
    for row in rows:
        row.sort(key=lambda line: line.left)
    for place, row in enumerate(rows):
        first, *others = row
        empty = _empty_cells(row, rows[max(0, place - _NEAR_ROWS) : place + _NEAR_ROWS + 1])
        if others:
            first = replace(first, text="| " * empty[first] + first.text)
        for cell in others:
            is_label = (
                len(others) == 1
                and _LIST_LABEL.fullmatch(first.text)
                and not cell.text[0].isdigit()
            )
            if cell.left - first.right > _CELL_GAP * cell.size and not is_label:
                first.text, first.right, first.is_row = (
                    f"{first.text} | {'| ' * empty[cell]}{cell.text}",
                    cell.right,
                    True,
                )
            elif cell.right < first.right and cell.size < _SMALLER * first.size:
                _insert_mark(first, cell)
            else:
                cell = replace(cell, text=GAP + cell.text)
                if cell.left < first.right - 0.5 * cell.size:
                    first.text += " "
                _append(first, cell)
        yield first


def _empty_cells(row: list[Line], near: list[list[Line]]) -> Counter[Line]:
    """How many cells are empty before each, if each stands under one of a fuller row's."""
    fullest = max(near, key=len) if len(row) > 1 else row
    is_table = all(b.left - a.right > _CELL_GAP * b.size for a, b in pairwise(fullest))
    if len(fullest) <= len(row) or len(fullest) > _MOST_COLUMNS or not is_table:
        return Counter()
    empty, previous = Counter[Line](), -1
    for cell in row:
        above = [n for n, x in enumerate(fullest) if x.left < cell.right and cell.left < x.right]
        if len(above) != 1 or above[0] <= previous:
            return Counter()
        empty[cell], previous = above[0] - previous - 1, above[0]
    return empty


def _insert_mark(line: Line, mark: Line) -> None:
    """Put a superscript that was drawn apart from its line into the nearest space."""
    place = len(line.text) * (mark.left - line.left) / max(line.right - line.left, 1)
    spaces = [space.start() for space in re.finditer(" |$", line.text)]
    cut = min(spaces, key=lambda space: abs(space - place))
    text = raised(mark.text) if mark.baseline < line.baseline else f" {mark.text}"
    line.text = line.text[:cut] + text + line.text[cut:]
