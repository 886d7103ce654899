"""CSV and TSV, as spreadsheets save them. Every cell stays a string."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from statistics import median_low
from typing import Any

from ncls_cli.corpus.importers.reading import Entry, Files
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import MAX_RECORD_BYTES, Record
from ncls_cli.lines import display_name
from ncls_cli.records import TEXT_FIELDS

log = logging.getLogger(__name__)

_DELIMITERS = ",\t;|"
_SAMPLE_LINES = 50
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    wanted: Collection[str] = ()  # columns that the user named, which help to find the header
    delimiter: str | None = None
    quotes: bool = True

    def read(self, files: Files) -> Iterator[Entry]:
        csv.field_size_limit(MAX_RECORD_BYTES)
        for path in files.paths:
            yield from self._read_file(path, (line for _, line in files.lines(path)))

    def _read_file(self, path: str, lines: Iterator[str]) -> Iterator[Entry]:
        sample = list(islice(lines, _SAMPLE_LINES))
        delimiter = self.delimiter
        if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
            delimiter, sample[0] = delimiter or hint[1], "\n"
        # The delimiter whose best header row is best. On a tie, the commoner.
        layouts = [(*self._find_header(sample, each), each) for each in delimiter or _DELIMITERS]
        _, header_row, delimiter = max(layouts, key=lambda layout: layout[0])
        reader = self._reader(chain(sample, lines), delimiter, strict=True)
        header: list[str] = []
        end = 0
        try:
            for index, cells in enumerate(reader):
                line, end = end + 1, reader.line_num
                if not _filled(cells):
                    continue
                if index < header_row:
                    log.warning(
                        "%s, line %d: passed over, as a title above the header",
                        display_name(path),
                        line,
                    )
                elif not header:
                    header = _names(cells, f"{display_name(path)}, line {line}")
                else:
                    yield Entry(path, line, _record(header, cells))
        except csv.Error as error:
            raise NclsError(
                f"{display_name(path)}, line {end + 1}: not valid CSV ({error}); "
                "if quotation marks in this file are only text, add --no-quotes"
            ) from None

    def _reader(self, lines: Iterable[str], delimiter: str, strict: bool) -> Any:
        if self.quotes:
            return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)
        return csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)

    def _find_header(self, sample: list[str], delimiter: str) -> tuple[tuple[int, bool, int], int]:
        """How well the likeliest row serves as the header, and which row that is."""
        try:
            rows = list(self._reader(sample, delimiter, strict=False))
        except csv.Error:
            rows = []
        wanted = {name.casefold() for name in self.wanted or TEXT_FIELDS}
        filled = [index for index, row in enumerate(rows) if _filled(row)]
        if not filled:
            return (0, False, 0), 0
        named = [len(wanted & {cell.strip().casefold() for cell in row}) for row in rows]
        usual = median_low(len(rows[index]) for index in filled[len(filled) // 2 :])
        # A title is a narrow row above the table, or one that was padded with empty cells.
        wide = (
            i
            for i in filled
            if len(rows[i]) >= usual and _filled(rows[i]) >= min(usual, 2) - (not rows[i][0])
        )
        first = next(wide, filled[0])
        best = max(filled, key=lambda index: (named[index], index == first))
        best = best if self.wanted or best <= first else first
        below = [len(rows[index]) for index in filled if index > best]
        fits = 2 * below.count(len(rows[best])) >= len(below)
        return (named[best], fits and len(rows[best]) > 1, len(rows[best]) * fits), best


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _names(cells: list[str], place: str) -> list[str]:
    """The toolkit's own field names are recognised in any case."""
    names = [cell.strip() for cell in cells]
    names = [name.lower() if name.lower() in (*TEXT_FIELDS, "id") else name for name in names]
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise NclsError(f'{place}: the header names "{name}" twice')
    return names


def _record(header: list[str], cells: list[str]) -> Record | BadRecord:
    if _filled(cells[len(header) :]):
        return BadRecord(
            f"the row has {len(cells)} cells and the header {len(header)}; "
            "quote a cell that holds the delimiter, or name another with --delimiter"
        )
    pairs = enumerate(zip_longest(header, cells[: len(header)], fillvalue=""), 1)
    return {
        name or f"column_{n}": cell.strip() for n, (name, cell) in pairs if name or cell.strip()
    }
