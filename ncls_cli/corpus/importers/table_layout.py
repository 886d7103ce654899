"""Finding a table's delimiter and header, in the first lines of a file."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ncls_cli.records import TEXT_FIELDS

DELIMITERS = ",\t;|"

# Short, with a letter, and no sentence.
_COLUMN_NAME = re.compile(r"(?=.*[^\W\d])[^\t\n。]{0,39}[^\t\n.。!！]")


class TableLayout(NamedTuple):
    known_names: int
    has_columns: bool
    even_rows: float  # the share of the rows below the header that have its width
    header_row: int
    delimiter: str


def read_rows(lines: Iterable[str], delimiter: str, quotes: bool, strict: bool) -> Any:
    """Make a CSV reader. Without `quotes`, a quotation mark is ordinary text."""
    if quotes:
        return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)
    return csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)


def filled(cells: list[str]) -> list[str]:
    """The cells that are not blank, stripped."""
    return [cell.strip() for cell in cells if cell.strip()]


def find_layout(
    sample: list[str], delimiters: str, quotes: bool, wanted: Collection[str]
) -> TableLayout:
    """Choose the likeliest delimiter and header row. `wanted` are columns that the user named."""
    layouts = [TableLayout(0, False, 0.0, 0, delimiters[0])]
    names = {name.casefold() for name in wanted or TEXT_FIELDS}
    for delimiter in delimiters:
        try:
            rows = list(read_rows(sample, delimiter, quotes, strict=False))
        except csv.Error:
            continue
        known = [len(names & {cell.casefold() for cell in filled(row)}) for row in rows]
        # The widest, unless the user's own names pick another. On a tie, the highest.
        headers = [
            (known[place] if wanted else 0, len(filled(rows[place])), known[place], -place)
            for place in _possible_headers(rows, known, bool(wanted))
        ]
        if headers:
            place = -max(headers)[-1]
            width = len(rows[place])
            even = _even_share(rows[place + 1 :], width)
            layouts.append(TableLayout(known[place], width > 1, even, place, delimiter))
    return max(
        layouts, key=lambda it: (it.known_names, it.has_columns, it.even_rows, -it.header_row)
    )


def _possible_headers(rows: list[list[str]], known: list[int], named: bool) -> Iterator[int]:
    """The first row, and any that has only titles above it."""
    widths = [len(filled(row)) for row in rows]
    places = [place for place, width in enumerate(widths) if width]
    yield from places[:1]
    for count, place in enumerate(places[1:], 1):
        above = max(widths[each] for each in places[:count])
        if known[place]:
            if named or above < widths[place] or (count == above == 1 and not known[places[0]]):
                yield place
        elif (
            above < widths[place]
            and (above == 1 or not widths[place - 1])  # a title of several cells stands apart
            and all(map(_COLUMN_NAME.fullmatch, filled(rows[place])))
            and _even_share(rows[place + 1 :], len(rows[place])) > 0.9
        ):
            yield place


def _even_share(rows: list[list[str]], width: int) -> float:
    even = [len(row) >= width and not filled(row[width:]) for row in rows if filled(row)]
    return sum(even) / len(even) if even else 0.0
