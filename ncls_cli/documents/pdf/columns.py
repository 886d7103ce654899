"""The order in which a page's lines are read: column by column, and a table row by row."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from ncls_cli.documents.pdf.lines import Line, rows_of
from ncls_cli.documents.pdf.right_to_left import is_right_to_left

_NARROWEST_COLUMN = 9  # times the font's size. Most cells of a table are narrower.
_MOST_GUTTERS = 8


def columns_of(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of lines to be read downwards. Lines that span the gutter divide a page into bands."""
    if not lines:
        return
    if (gutter := _gutter(lines)) is None:
        yield list(rows_of(lines))
        return
    downwards = sorted(lines, key=lambda line: line.baseline)
    across: list[Line] = []
    for spans, group in groupby(downwards, lambda line: line.left < gutter < line.right):
        band = list(group)
        left = [line for line in band if line.right <= gutter]
        right = [line for line in band if line.right > gutter]
        if spans or not (left and right) or _is_table(left, right):
            across += band
            continue
        if across:
            yield list(rows_of(across))
            across = []
        if is_right_to_left(" ".join(line.text for line in band[:5])):
            left, right = right, left
        yield from columns_of(left)
        yield from columns_of(right)
    if across:
        yield list(rows_of(across))


def _is_prose(line: Line) -> bool:
    if line.right - line.left < _NARROWEST_COLUMN * line.size:
        return False
    sample = line.text[:24]
    return 2 * sum(map(str.isalpha, sample)) > len(sample)


def _gutter(lines: list[Line]) -> float | None:
    """Where the most lines of prose stand side by side with those of another column."""
    if max(line.left for line in lines) < min(line.right for line in lines):
        return None
    prose = list(filter(_is_prose, lines))

    def divided(place: float) -> int:
        left = [line.baseline for line in prose if line.right <= place]
        right = [line.baseline for line in prose if line.left >= place]
        if left and right and min(left) <= max(right) and min(right) <= max(left):
            return min(len(left), len(right))
        return 0

    starts = Counter(round(line.left) - 2.0 for line in prose).most_common(_MOST_GUTTERS)
    best = max(sorted(place for place, _ in starts), key=divided, default=None)
    return best if best is not None and divided(best) >= 2 else None


def _is_table(left: list[Line], right: list[Line]) -> bool:
    """Whether two sides are the rows of a table or a form, and not columns of running text."""
    left_is_cells, right_is_cells = (2 * sum(map(_is_prose, x)) < len(x) for x in (left, right))
    if left_is_cells and right_is_cells:
        return True
    if left_is_cells:
        return _are_level(left, right)
    if not _are_level(right, left):
        return False
    if right_is_cells:
        return True
    # Running text fills its column, and so leaves only a narrow gutter.
    ends = sorted(line.right for line in left)
    start, next_start = min(line.left for line in left), min(line.left for line in right)
    runs_on = any(line.text[0].islower() for line in left)
    return not runs_on and ends[len(ends) // 2] - start < 0.65 * (next_start - start)


def _are_level(lines: list[Line], others: list[Line]) -> bool:
    """Whether most of the lines have another at their own height. `others` run downwards."""
    heights = [line.baseline for line in others]

    def is_level(line: Line) -> bool:
        place = bisect_left(heights, line.baseline - 0.2 * line.size)
        return place < len(heights) and heights[place] < line.baseline + 0.2 * line.size

    return sum(map(is_level, lines)) >= 0.7 * len(lines)
