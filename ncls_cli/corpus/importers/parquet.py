"""The rows of Parquet files, by pyarrow, a few at a time."""

import math
from collections.abc import Iterator
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import Any

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.inputs import Entry, FileFault, Files, damaged

_ROWS_AT_ONCE, _BUFFER_BYTES = 256, 2**20


def read_parquet(files: Files) -> Iterator[Entry]:
    """Read a record from each row."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise NclsError("--format parquet needs a package: pip install pyarrow") from None
    open_table = partial(pyarrow.parquet.ParquetFile, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    for path in files.walk(".parquet"):
        if not Path(path).is_file():  # nor a URL, which pyarrow would fetch
            raise FileFault(
                path, 0, "Parquet can only be read from an existing file, not from a pipe or a URL"
            )
        try:
            with Path(path).open("rb") as stream:
                yield from _rows(path, open_table(stream))
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise FileFault(path, 0, damaged("Parquet", error)) from None


def _rows(path: str, table: Any) -> Iterator[Entry]:
    batches = table.iter_batches(_ROWS_AT_ONCE, use_threads=False)
    for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
        try:
            yield Entry(path, number, _as_json(row))
        except UnicodeDecodeError:
            yield Entry(path, number, BadRecord("a column holds bytes that are not UTF-8 text"))


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float):
        return value if math.isfinite(value) else None  # JSON has no NaN
    return value if value is None or isinstance(value, str | int) else str(value)
