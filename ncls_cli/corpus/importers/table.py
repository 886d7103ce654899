"""CSV and TSV, as spreadsheets save them. Every cell stays a string."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, count, islice, zip_longest
from typing import Any

from ncls_cli.corpus.importers.table_layout import (
    DELIMITERS,
    TableLayout,
    filled,
    find_layout,
    read_rows,
)
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import Entry, FileFault, Files, bare_name
from ncls_cli.jsonl import MAX_RECORD_BYTES, Record
from ncls_cli.lines import STDIN, display_name, stdin_has_paused
from ncls_cli.records import TEXT_FIELDS

log = logging.getLogger(__name__)

Row = tuple[int, int, list[str] | str]  # its index, its first line, and its cells or its fault

_SAMPLE_LINES = 50
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_LIKE_DATA = re.compile(r"\w{3} \w.*[.!]$|[。！]|^[\d.,]+$|^.{80}")
_TOTAL = re.compile(r"(?i)(?:(?:grand |sub-?)?totals?|sum|合计|总计|小计|合計|總計)[:：]?")
_NO_QUOTES = "if quotation marks in this file are only text, add --no-quotes"


def read_csv(
    files: Files,
    delimiter: str | None = None,
    no_quotes: bool = False,
    wanted: Collection[str] = (),
) -> Iterator[Entry]:
    """Read a record from each row. The `wanted` columns help to find the header."""
    for path in files.paths:
        if bare_name(path).suffix.lower() == ".xlsx":
            yield from read_xlsx(Files([path]), None, wanted)
        else:
            lines = (line for _, line in files.lines(path))
            yield from _read_table(path, lines, delimiter, not no_quotes, wanted)


def read_xlsx(
    files: Files, sheet: str | None = None, wanted: Collection[str] = ()
) -> Iterator[Entry]:
    """Read a record from each row of one sheet of each workbook."""
    from ncls_cli.corpus.importers.workbook import sheet_as_csv  # CSV starts without openpyxl

    for path in files.walk(".xlsx"):
        yield from _read_table(path, sheet_as_csv(path, sheet), ",", True, wanted)


def _read_table(
    path: str, lines: Iterator[str], delimiter: str | None, quotes: bool, wanted: Collection[str]
) -> Iterator[Entry]:
    csv.field_size_limit(MAX_RECORD_BYTES)
    sample: list[str] = []
    for line in islice(lines, _SAMPLE_LINES):
        if not sample and (hint := _EXCEL_HINT.fullmatch(line)):
            delimiter, line = delimiter or hint[1], "\n"
        sample.append(line)
        # A slow producer is answered as soon as its header is beyond doubt.
        if path == STDIN and len(sample) > 1 and stdin_has_paused():
            so_far = find_layout(sample, delimiter or DELIMITERS, quotes, wanted)
            if so_far.has_columns and so_far.even_rows == 1:
                break
    layout = find_layout(sample, delimiter or DELIMITERS, quotes, wanted)
    reader = read_rows(chain(sample, lines), layout.delimiter, quotes, strict=True)
    yield from _entries(path, _numbered(reader), layout)


def _entries(path: str, rows: Iterator[Row], layout: TableLayout) -> Iterator[Entry]:
    header: list[str] = []
    doubts: dict[str, list[int]] = {}  # each with its first line and its count
    for index, line, cells in rows:
        doubt = None
        if index < layout.header_row:
            doubt = "rows skipped as a title above the header"
        elif isinstance(cells, str):
            if not header:
                raise FileFault(path, line, cells)
            yield Entry(path, line, BadRecord(cells))
        elif not header:
            header = _names(cells, path, line)
            if not layout.known_names and any(map(_LIKE_DATA.search, header)):
                doubt = "rows taken for the header, though they look like data (add a header)"
        else:
            yield Entry(path, line, _record(header, cells))
            if any(header[len(cells) :]):
                doubt = "rows with too few cells, filled with empty ones"
            elif _TOTAL.fullmatch(filled(cells)[0]) and len(filled(cells)) < len(filled(header)):
                doubt = "rows that look like a total, and are kept as records"
            elif layout.delimiter == "\t" and any("\t" in c and "\n" in c for c in cells):
                doubt = f"rows that an open quotation mark may have merged ({_NO_QUOTES})"
        if doubt:
            doubts.setdefault(doubt, [line, 0])[1] += 1
    for doubt, (line, total) in doubts.items():
        log.warning("%s, from line %d: %s: %d", display_name(path), line, doubt, total)


def _numbered(reader: Any) -> Iterator[Row]:
    """The rows that are not empty."""
    for index in count():
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield index, line, f"not valid CSV up to line {reader.line_num} ({error}); {_NO_QUOTES}"
        else:
            if filled(cells):
                yield index, line, cells


def _names(cells: list[str], path: str, line: int) -> list[str]:
    """The toolkit's own field names are recognised in any case."""
    names = [cell.strip() for cell in cells]
    names = [name.lower() if name.lower() in (*TEXT_FIELDS, "id") else name for name in names]
    for name, uses in Counter(names).items():
        if name and uses > 1:
            raise FileFault(path, line, f'the header names "{name}" twice')
    return names


def _record(header: list[str], cells: list[str]) -> Record | BadRecord:
    if filled(cells[len(header) :]):
        return BadRecord(
            f"the row has {len(cells)} cells but the header has {len(header)}; "
            "quote a cell that holds the delimiter, or name another with --delimiter"
        )
    pairs = enumerate(zip_longest(header, cells[: len(header)], fillvalue=""), 1)
    return {
        name or f"column_{n}": cell.strip() for n, (name, cell) in pairs if name or cell.strip()
    }
