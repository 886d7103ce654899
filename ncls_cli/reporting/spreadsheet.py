"""CSV that Excel opens correctly, and in which no text becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable

BOM = b"\xef\xbb\xbf"  # by which Excel knows UTF-8
CELL_CHARACTERS = 16_000  # Excel's limit is 32,767, in which some characters count twice
# Where a semicolon is the delimiter, a spreadsheet would start a cell after it.
_INNER_FORMULA = re.compile(r';(?=[ "]*+[-=+@＝＋－＠])')


def as_cell(text: str) -> str:
    """Fit text into a cell. A leading apostrophe stops it becoming a formula, number or date."""
    cell = " ".join(text[:CELL_CHARACTERS].replace("\0", " ").split())
    cell = _INNER_FORMULA.sub(";'", cell)
    if len(text) > CELL_CHARACTERS:
        cell += "…"
    return f"'{cell}" if cell and not cell[0].isalpha() else cell


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Write rows as UTF-8 CSV, with every cell quoted."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode("utf-8", "replace")
