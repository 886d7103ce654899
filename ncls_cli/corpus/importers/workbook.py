"""A sheet of an .xlsx workbook, by openpyxl, as the CSV that a spreadsheet would save of it."""

import csv
import io
import logging
import re
import warnings
from collections.abc import Iterator
from datetime import date, datetime, time
from functools import partial
from typing import Any

import openpyxl

from ncls_cli.documents import MAX_FILE_BYTES
from ncls_cli.documents.office import MAX_TAGS, check_tags, open_office_file
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import FileFault, damaged
from ncls_cli.lines import display_name, opened

log = logging.getLogger(__name__)

MAX_SHEET_TAGS = 20_000_000
MAX_EMPTY_CELLS = 20_000_000

_LAST_ROW = 2**20
_FIXED = re.compile(r"(?P<groups>#,##)?(?P<digits>0+)(?:\.(?P<decimals>0+))?(?P<percent>%)?")
_ESCAPED = re.compile("_x([0-9A-F]{4})_")


def sheet_as_csv(path: str, name: str | None) -> Iterator[str]:
    """Yield each row of the named sheet, or else of the active one, as a line of CSV."""
    with opened(path) as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    try:
        if len(data) > MAX_FILE_BYTES:
            raise BadRecord(
                f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB; save it as CSV"
            )
        archive = open_office_file(data, "an .xlsx")
        for part in archive.namelist():
            if part.endswith(".xml"):
                check_tags(archive, part, _most_tags(part))
        # It warns of styles and extensions, as it loads and again as the rows are drawn.
        warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
        load = partial(openpyxl.load_workbook, read_only=True)
        books = load(io.BytesIO(data), data_only=True), load(io.BytesIO(data), data_only=False)
        if name is not None and name not in books[0].sheetnames:
            raise BadRecord(f'it has no sheet "{name}"; it has: {", ".join(books[0].sheetnames)}')
        if name is None:
            name = (books[0].active or books[0].worksheets[0]).title
            if len(books[0].worksheets) > 1:
                message = '%s: reading only the sheet "%s" (it has %s); choose another with --sheet'
                log.warning(message, display_name(path), name, ", ".join(books[0].sheetnames))
        for book in books:
            book[name].reset_dimensions()  # some programs write a wrong size
        width, empty, rows = 0, 0, zip(*(book[name].iter_rows() for book in books), strict=True)
        for number, (values, formulas) in enumerate(rows, 1):
            if number > _LAST_ROW:
                raise BadRecord(f"it has a row after {_LAST_ROW:,}, which is a sheet's last")
            if not values:  # the file leaves out an empty row, and there may be a million
                yield "\r\n"
                continue
            for value, formula in zip(values, formulas, strict=True):
                if formula.data_type == "f" and value.value is None and value.data_type == "n":
                    cause = (
                        "has a formula with no saved value; open the workbook in a spreadsheet "
                        "program and save it"
                    )
                    raise BadRecord(f"{formula.coordinate} {cause}")
            cells = ["" if cell.value is None else _shown(cell) for cell in values]
            while cells and not cells[-1]:  # a cell may be stored only for its colour
                cells.pop()
            width, line = max(width, len(cells)), io.StringIO()
            cells += [""] * (width - len(cells))
            if (empty := empty + max(len(values) - width, 0) + cells.count("")) > MAX_EMPTY_CELLS:
                raise BadRecord(
                    f"its rows are over the limit of {MAX_EMPTY_CELLS:,} empty cells; "
                    "delete the columns that it does not use"
                )
            csv.writer(line).writerow(cells)
            yield line.getvalue()
    except BadRecord as error:
        raise FileFault(path, 0, str(error)) from None
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own
        raise FileFault(path, 0, damaged("an .xlsx", error)) from None


def _most_tags(part: str) -> int:
    """Sheets are read as a stream, and texts are small. Other parts become objects in memory."""
    if "/worksheets/" in part or "calcChain" in part or "pivotCacheRecords" in part:
        return MAX_SHEET_TAGS
    return MAX_TAGS * 2 if "sharedStrings" in part else MAX_TAGS // 5


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int | float):
        if not (form := _FIXED.fullmatch(cell.number_format)):
            return f"{value:.15g}"
        decimals, percent = len(form["decimals"] or ""), form["percent"] or ""
        shown = f"{value * (100 if percent else 1):{',' if form['groups'] else ''}.{decimals}f}"
        width = len(form["digits"]) + (1 + decimals if decimals else 0)
        return shown.zfill(width) + percent
    text = _ESCAPED.sub(lambda match: chr(int(match[1], 16)), "" if value is None else str(value))
    return text.replace("\r\n", "\n")
