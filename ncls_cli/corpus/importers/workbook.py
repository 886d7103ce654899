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
from ncls_cli.documents.office import check_office_file
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import FileFault, damaged
from ncls_cli.lines import display_name, opened

log = logging.getLogger(__name__)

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
        check_office_file(data, "an .xlsx")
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
        width = 0
        for values, formulas in zip(*(book[name].iter_rows() for book in books), strict=True):
            for value, formula in zip(values, formulas, strict=True):
                if formula.data_type == "f" and value.value is None and value.data_type == "n":
                    cause = (
                        "has a formula with no saved value; open the workbook in a spreadsheet "
                        "program and save it"
                    )
                    raise BadRecord(f"{formula.coordinate} {cause}")
            width, line = max(width, len(values)), io.StringIO()
            csv.writer(line).writerow([*map(_shown, values), *[""] * (width - len(values))])
            yield line.getvalue()
    except BadRecord as error:
        raise FileFault(path, 0, str(error)) from None
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own
        raise FileFault(path, 0, damaged("an .xlsx", error)) from None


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
