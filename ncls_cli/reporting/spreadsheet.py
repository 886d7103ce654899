"""CSV that Excel opens correctly, and in which no text becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable

BOM = b"\xef\xbb\xbf"  # by which Excel knows UTF-8
CELL_CHARACTERS = 16_000  # Excel's limit is 32,767, in which some characters count twice
_FORMULA = re.compile(r'[\x00-\x20\u200b\ufeff"]*+[-=+@＝＋－＠]')
_SIGNED_NUMBER = re.compile(r"[-+][0-9][0-9,.]*%?")
# Where a semicolon is the delimiter, a spreadsheet would start a cell after it.
_INNER_FORMULA = re.compile(r';(?=[ "]*+[-=+@＝＋－＠])')


def as_cell(text: str) -> str:
    """Fit text into a cell. An apostrophe goes before whatever would start a formula."""
    cell = " ".join(text[:CELL_CHARACTERS].replace("\0", " ").split())
    cell = _INNER_FORMULA.sub(";'", cell)
    if len(text) > CELL_CHARACTERS:
        cell += "…"
    is_formula = _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Write rows as UTF-8 CSV, with every cell quoted."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode("utf-8", "replace")
