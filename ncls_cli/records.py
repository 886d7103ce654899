"""Streams of records: reading, the pipe rule, and writing."""

import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Generic, TypeVar

import jsonlines

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import MAX_RECORD_BYTES, Record, format_record, parse_line
from ncls_cli.lines import STDIN, display_name, read_lines, without_escapes

T = TypeVar("T")
Text = str | list[str]

RENAME = "ncls import --map"
TEXT_FIELDS = ("document", "summary", "target", "back_translation", "output")

log = logging.getLogger(__name__)

_WINDOW_BYTES = 4 * 2**20
_MAX_SKIP_WARNINGS = 10
_MAX_FIELDS_LISTED = 20
_CUT_BY_A_MODEL = re.compile("the (?:input|output|summary) was (?:truncated|cut)")


def missing_field(record: Record, field: str, flag: str) -> BadRecord:
    """`flag` is what picks another field. Where no flag does, it is RENAME."""
    names = [json.dumps(name[:40], ensure_ascii=False) for name in record]
    present = ", ".join(names[:_MAX_FIELDS_LISTED]) or "no fields"
    remedy = f"rename a field with {flag}" if flag == RENAME else f"pick another with {flag}"
    if flag == "--target-field" and field == "target" and "summary" in record:
        remedy = f'make one by translating "summary" with ncls rtt-filter, or {remedy}'
    return BadRecord(f'no "{field}" field (the record has {present}); {remedy}')


def get_segments(record: Record, field: str, flag: str = "--field") -> Text:
    """The text in a field, as it is stored."""
    if field not in record:
        raise missing_field(record, field, flag)
    value = record[field]
    if isinstance(value, str) or (
        isinstance(value, list) and all(isinstance(segment, str) for segment in value)
    ):
        return value
    found = "null" if value is None else format_record(value)[:40].decode("utf-8", "ignore")
    raise BadRecord(f'"{field}" must be a string or a list of strings, not {found}')


def join_segments(text: Text) -> str:
    """The one way to make a string of a list: a newline after a segment keeps its boundary."""
    return text if isinstance(text, str) else "\n".join(text)


def in_shape_of(text: Text, segments: list[str]) -> Text:
    """A string if the text was one, and else a list."""
    return join_segments(segments) if isinstance(text, str) else segments


def get_text(record: Record, field: str, flag: str = "--field") -> str:
    return join_segments(get_segments(record, field, flag))


@dataclass
class Pipe:
    """The pipe rule: read `output` if the first record has one, else `document`."""

    field: str | None = None
    to: str = "output"

    def read(self, record: Record) -> Text:
        if self.field is None:
            self.field = "output" if "output" in record else "document"
        return get_segments(record, self.field)

    def write(self, record: Record, text: Text) -> Record:
        """A new `output` takes away the fields that described the old one."""
        if self.to == "output":
            record.pop("nbest", None)
            if "output" in record:
                self._forget_output(record, text)
        record[self.to] = text
        return record

    def _forget_output(self, record: Record, text: Text) -> None:
        is_derived = self.field == "output"
        if is_derived and _characters(record["output"]) == _characters(text):
            if record["output"] != text:  # it is only cut up anew, so its lines have moved
                record.pop("evidence", None)
            return
        for field in ("evidence", "models"):
            record.pop(field, None)
        if isinstance(record.get("warnings"), list):
            kept = [each for each in record["warnings"] if _still_holds(each, is_derived)]
            if kept:
                record["warnings"] = kept
            else:
                del record["warnings"]


def _characters(text: Text) -> str:
    return "".join(join_segments(text).split())


def _still_holds(warning: object, is_derived: bool) -> bool:
    """A reader's warning holds for any output, and an output's loss for one made from it."""
    if not (isinstance(warning, dict) and "kind" in warning):
        return True  # the field is the user's own
    if warning["kind"] == "truncated":
        return is_derived or not _CUT_BY_A_MODEL.match(str(warning.get("detail")))
    return warning["kind"] == "ocr"


@dataclass
class Skipper:
    """Stops at a bad record or, with --skip-invalid, warns and counts."""

    skip: bool
    skipped: int = 0

    def refuse(self, message: str) -> None:
        if not self.skip:
            raise NclsError(message) from None
        self.skipped += 1
        if self.skipped <= _MAX_SKIP_WARNINGS:
            log.warning("skipped %s", message)

    def report(self) -> None:
        if self.skipped:
            log.warning("invalid records skipped: %d", self.skipped)


@dataclass(frozen=True)
class Located(Generic[T]):
    value: T
    place: str  # such as "a.jsonl, line 3"


@dataclass(frozen=True)
class Source:
    """Files of records, read in order; stdin when there are none."""

    paths: Sequence[str] = ()
    skip_invalid: bool = False

    @property
    def name(self) -> str:
        return ", ".join(map(display_name, self.paths or [STDIN]))

    def by_file(self) -> list["Source"]:
        return [Source([path], self.skip_invalid) for path in self.paths or [STDIN]]

    def read(self, parse: Callable[[Record], T], skipper: Skipper | None = None) -> Iterator[T]:
        """Yield `parse(record)`. A BadRecord that it raises is reported with its line.

        A caller that brings its own skipper reports the count too.
        """
        return (entry[0].value for entry in self._entries(parse, skipper) if entry is not None)

    def windows(self, parse: Callable[[Record], T], size: int = 256) -> Iterator[list[T]]:
        """Like `read`, in lists of at most `size`, cut short when the producer pauses."""
        return ([each.value for each in window] for window in self.located_windows(parse, size))

    def located_windows(
        self, parse: Callable[[Record], T], size: int
    ) -> Iterator[list[Located[T]]]:
        """Like `windows`, with the place of each record."""
        window: list[Located[T]] = []
        window_bytes = 0
        try:
            for entry in self._entries(parse):
                if entry is not None:
                    window.append(entry[0])
                    window_bytes += entry[1]
                full = len(window) >= size or window_bytes >= _WINDOW_BYTES
                if window and (full or entry is None):
                    yield window
                    window, window_bytes = [], 0
        except NclsError:
            if window:
                yield window  # the records before a bad one are still answered
            raise
        if window:
            yield window

    def _entries(
        self, parse: Callable[[Record], T], given: Skipper | None = None
    ) -> Iterator[tuple[Located[T], int] | None]:
        """Each parsed record with its size in bytes, and None at each pause."""
        skipper = given or Skipper(self.skip_invalid)
        for path in self.paths or [STDIN]:
            name, number = display_name(path), 0
            for line in read_lines(path, MAX_RECORD_BYTES):
                if line is None:
                    yield None
                    continue
                number += 1
                try:
                    record = parse_line(line)
                    if record is not None:
                        yield Located(parse(record), f"{name}, line {number}"), len(line)
                except BadRecord as error:
                    skipper.refuse(f"{name}, line {number}: {error}")
        if not given:
            skipper.report()


def write_records(records: Iterable[Record], stream: IO[bytes] | None = None) -> None:
    """Write and flush, to stdout unless told otherwise."""
    stream = stream or sys.stdout.buffer
    try:
        jsonlines.Writer(stream, dumps=format_record).write_all(records)
    finally:
        stream.flush()


class TextPrinter:
    """Prints texts for people: one a line, with a blank line beside any that has several."""

    def __init__(self) -> None:
        self._previous: str | None = None

    def write(self, texts: Iterable[Text]) -> None:
        terminal = sys.stdout.isatty()
        for text in map(join_segments, texts):
            gap = "\n" if self._previous is not None and "\n" in self._previous + text else ""
            sys.stdout.buffer.write(
                f"{gap}{without_escapes(text) if terminal else text}\n".encode("utf-8", "replace")
            )
            self._previous = text
        sys.stdout.buffer.flush()
