"""The inputs of `summarize`: documents, folders of them and records, a window at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ncls_cli import documents
from ncls_cli.errors import BadRecord, Failure, NclsError
from ncls_cli.inputs import Files
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record, format_record
from ncls_cli.lines import STDIN, display_name
from ncls_cli.processing import Unread, Window
from ncls_cli.records import Located, Source
from ncls_cli.summarizing.body import headline_of
from ncls_cli.summarizing.pipeline import SummaryStep
from ncls_cli.text.unwrapping import unwrap_prose

_FILES_AT_ONCE, _RECORDS_AT_ONCE, _WINDOW_CHARACTERS = 16, 128, 2**20


@dataclass(frozen=True)
class InputReader:
    step: SummaryStep
    files: Files
    format: str = "auto"
    skip_invalid: bool = False

    def windows(self) -> Iterator[Window]:
        """A file that cannot be read takes its place in them with its failure."""
        window: list[Located[Record] | Unread] = []
        characters = 0
        for path in self._paths:
            holds_records = isinstance(path, str) and self._holds_records(path)
            is_full = len(window) >= _FILES_AT_ONCE or characters > _WINDOW_CHARACTERS
            if window and (holds_records or is_full):
                yield window
                window, characters = [], 0
            if isinstance(path, Unread):
                window.append(path)
            elif holds_records:
                yield from self._records(path)
            else:
                window.append(document := self._document(path))
                if isinstance(document, Located):
                    characters += len(document.value[self.step.text_field])
        if window:
            yield window

    def count_documents(self) -> int | None:
        """How many there are, unless some are records, which only reading them would count."""
        paths = (path for path in self._paths if isinstance(path, str))
        return None if any(map(self._holds_records, paths)) else len(self._paths)

    @cached_property
    def _paths(self) -> list[str | Unread]:
        return list(self._walk())

    def _walk(self) -> Iterator[str | Unread]:
        suffixes = documents.suffixes_of(self.format)
        for path in self.files.paths:
            try:
                yield from replace(self.files, paths=[path]).walk(*(suffixes or [".jsonl"]))
            except NclsError as error:
                yield _unread(path, error)

    def _holds_records(self, path: str) -> bool:
        return self.format == "jsonl" or (self.format == "auto" and documents.holds_records(path))

    def _records(self, path: str) -> Iterator[Window]:
        source = Source([path], self.skip_invalid)
        try:
            yield from source.located_windows(self.step.admit, _RECORDS_AT_ONCE)
        except NclsError as error:
            if path == STDIN or len(self.files.paths) == 1:
                raise
            yield [_unread(path, error)]

    def _document(self, path: str) -> Located[Record] | Unread:
        kind = documents.format_of(path) if self.format == "auto" else self.format
        if kind:
            entry = documents.read_document(self.files, path, kind)
        else:
            entry = documents.unknown_kind(path)
        record = entry.content
        if isinstance(record, BadRecord):
            return _unread(path, record)
        if len(format_record(record)) > MAX_RECORD_BYTES:
            return _unread(path, BadRecord(TOO_LARGE))
        text = record.pop("document")
        if kind == "text":
            text = unwrap_prose(text)
            if title := headline_of(text):
                record["title"] = title
        return Located(record | {self.step.text_field: text}, entry.place)


def _unread(path: str, error: NclsError) -> Unread:
    name = display_name(path)
    cause = str(error).removeprefix(name).lstrip(":, ")
    return Unread(Located({"id": name}, name), Failure(NclsError(cause)))
