"""One record to and from one line of JSON, with nothing changed on the way."""

import json
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from ncls_cli.errors import BadRecord
from ncls_cli.lines import kind_of_binary

Record = dict[str, Any]

MAX_RECORD_BYTES = 16 * 2**20
MAX_DEPTH = 200
TOO_LARGE = f"the record is over {MAX_RECORD_BYTES >> 20} MiB; split it into several"

_BOM = b"\xef\xbb\xbf"
_ARRAY = "this is a JSON array, not one object per line; convert it with: ncls import --format json"
_TOO_DEEP = f"the record is nested too deeply (over {MAX_DEPTH} levels)"


@dataclass(frozen=True)
class _ExactNumber:
    """A number that Python would round or refuse, kept as it was written."""

    digits: str

    def __float__(self) -> float:
        return float(self.digits)


def _parse_float(digits: str) -> float | _ExactNumber:
    value = float(digits)
    try:
        if repr(value) == digits or Decimal(repr(value)) == Decimal(digits):
            return value
    except InvalidOperation:  # an exponent beyond even Decimal
        pass
    return _ExactNumber(digits)


def _parse_int(digits: str) -> int | _ExactNumber:
    # int() takes quadratic time, and Python refuses it past a few thousand digits.
    return int(digits) if len(digits) < 600 else _ExactNumber(digits)


_DECODER = json.JSONDecoder(parse_float=_parse_float, parse_int=_parse_int)
_encode = json.JSONEncoder(ensure_ascii=False).encode


def parse_line(line: bytes) -> Record | None:
    """The record on a line, or None for a blank line."""
    line = line.removeprefix(_BOM)  # on any line, because `cat` leaves one for each file
    if len(line) > MAX_RECORD_BYTES:
        raise BadRecord(_ARRAY if line.startswith(b"[") else TOO_LARGE)
    if not line.startswith(b"{") and (kind := kind_of_binary(line)):
        raise BadRecord(kind)
    text = _as_text(line).strip()
    if not text:
        return None
    if text.startswith("["):
        raise BadRecord(_ARRAY)
    try:
        record = _DECODER.decode(text)
    except RecursionError:
        raise BadRecord(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise BadRecord(_explain(text, error)) from None
    return as_record(record, text)


def parse_prefix(text: str, start: int) -> tuple[Any, int]:
    """The JSON value that begins here, and where it ends. JSONDecodeError if it is not whole."""
    try:
        return _DECODER.raw_decode(text, start)
    except RecursionError:
        raise BadRecord(_TOO_DEEP) from None


def as_record(record: Any, text: str) -> Record:
    """A value that was parsed from the text, if it can be a record."""
    if not isinstance(record, dict):
        raise BadRecord('expected a JSON object, such as {"document": "..."}')
    if text.count("[") + text.count("{") > MAX_DEPTH and _depth(record) > MAX_DEPTH:
        raise BadRecord(_TOO_DEEP)
    return record


def format_record(record: Record) -> bytes:
    """A record as UTF-8. A lone surrogate has no UTF-8 form, so it stays a JSON escape."""
    return _dump(record).encode("utf-8", "backslashreplace")


def _as_text(line: bytes) -> str:
    try:
        if b"\0" not in line[:4]:  # UTF-16 of ASCII is valid UTF-8, but for its zero bytes
            return line.decode("utf-8")
    except UnicodeDecodeError:
        pass
    raise BadRecord(
        "the text is not UTF-8; convert it with: ncls import --format jsonl --encoding NAME "
        "(often gbk or utf-16)"
    )


def _explain(text: str, error: json.JSONDecodeError) -> str:
    if text == "{":
        return "this JSON spans several lines; convert it with: ncls import --format json"
    if error.msg == "Extra data" and "\r" in text:
        return "lines end in a bare carriage return; convert them with: ncls import --format jsonl"
    if not text.startswith("{"):
        return "not valid JSON; for other files, use ncls import --format csv, text or parallel"
    cause = error.msg.removesuffix(" at").lower()
    return f"not valid JSON ({cause} at column {error.colno}); expected one object per line"


def _depth(record: Record) -> int:
    depth, level = 0, list[Any]([record])
    while level:
        depth += 1
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return depth


def _dump(value: Any) -> str:
    try:
        return _encode(value)
    except TypeError:  # rare: there is an exact number somewhere inside
        if isinstance(value, _ExactNumber):
            return value.digits
        if isinstance(value, dict):
            return "{" + ", ".join([f"{_encode(k)}: {_dump(v)}" for k, v in value.items()]) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(_dump, value)) + "]"
        raise
