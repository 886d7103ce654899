"""Text files, line-aligned parallel files, and JSON."""

import json
import logging
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from ncls_cli.errors import BadRecord, require
from ncls_cli.inputs import CHUNK_CHARACTERS, Entry, FileFault, Files, bare_name
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record, as_record, parse_line, parse_prefix
from ncls_cli.lines import STDIN, display_name
from ncls_cli.records import Pipe

log = logging.getLogger(__name__)

_SPACE = re.compile(r"\s*")


def read_text(files: Files) -> Iterator[Entry]:
    """Read each file as one document."""

    def read(path: str) -> Entry:
        return files.whole(path, lambda text: {"id": display_name(path), "document": text})

    return map(read, files.walk(".txt"))


def read_parallel(files: Files) -> Iterator[Entry]:
    """Line N of each file makes record N. An empty line stays, so that nothing shifts."""
    paths = files.paths
    require(len(paths) > 1, "--format parallel takes two or more files: document, target, ...")
    for path in paths:
        if bare_name(path).suffix.lower() == ".jsonl":
            advice = "to add a system's outputs to its records, use --format outputs"
            log.warning("%s is read as lines of plain text; %s", path, advice)
    return _checked_first(_aligned, files)


def read_outputs(files: Files) -> Iterator[Entry]:
    """Line N of a text file becomes the output of record N."""
    message = "--format outputs takes two files: the records, and then their outputs"
    require(len(files.paths) == 2, message)
    return _checked_first(_with_outputs, files)


def _checked_first(read: Callable[[Files], Iterator[Entry]], files: Files) -> Iterator[Entry]:
    """A lost line may shift every pair, so none is given to a command that would score it."""
    require(files.paths.count(STDIN) < 2, "only one of the files can be stdin")
    if all(path != STDIN and Path(path).is_file() for path in files.paths):
        deque(read(files), maxlen=0)
    return read(files)


def _with_outputs(files: Files) -> Iterator[Entry]:
    records, texts = files.paths
    pairs = zip_longest(read_jsonl(Files([records])), _segments(files, texts))
    for number, (entry, output) in enumerate(pairs, 1):
        if entry and output is not None:
            if not isinstance(entry.content, BadRecord):
                Pipe().write(entry.content, output)
            yield entry
        elif entry:
            raise FileFault(records, entry.line, _ended(texts))
        elif output:
            raise FileFault(texts, number, _ended(records))


def _ended(path: str) -> str:
    return f"{display_name(path)} has already ended, so the files are not aligned"


def _aligned(files: Files) -> Iterator[Entry]:
    paths = files.paths
    names = ["document", "target", *(f"target_{number}" for number in range(2, len(paths)))]
    for number, texts in enumerate(zip_longest(*(_segments(files, path) for path in paths)), 1):
        if None not in texts:
            yield Entry(paths[0], number, {"id": number, **dict(zip(names, texts, strict=True))})
        elif any(texts):  # blank lines after the end of another file are no mismatch
            longer = next(path for path, text in zip(paths, texts, strict=True) if text)
            raise FileFault(longer, number, _ended(paths[texts.index(None)]))


def _segments(files: Files, path: str) -> Iterator[str]:
    """Crawled corpora hold stray carriage returns. One ends a line only if nothing else does."""
    for number, line in replace(files, newline="\n").lines(path):
        if number == 1 and not line.endswith("\n"):
            yield from map(str.strip, line.removesuffix("\r").split("\r"))
        else:
            yield line.strip()


def read_jsonl(files: Files, convert: Callable[[Record], Record] = dict) -> Iterator[Entry]:
    """Read a record from each line, in the files' encoding, and pass it through `convert`."""
    for path in files.paths:
        for number, line in files.lines(path):
            try:
                if (record := parse_line(line.encode())) is not None:
                    yield Entry(path, number, convert(record))
            except BadRecord as error:
                yield Entry(path, number, error)


def read_json(files: Files) -> Iterator[Entry]:
    """The objects of an array, or objects one after another, however they are laid out."""
    for path in files.walk(".json"):
        text = _Buffer(path, files.pieces(path))
        while text.peek():
            if not text.take("["):
                yield text.value()
                continue
            while not text.take("]"):
                yield text.value()
                if not text.take(",") and text.peek() != "]":
                    raise text.fault("not valid JSON (expected a comma or the array's end)")


class _Buffer:
    """A window on a file that grows only as far as one value needs."""

    def __init__(self, path: str, pieces: Iterator[tuple[int, str]]) -> None:
        self._path, self._pieces = path, pieces
        self._text, self._place, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._place)
            assert space is not None
            self._move(space.end())
            if self._place < len(self._text) or not self._grow():
                return self._text[self._place : self._place + 1]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        if found:
            self._place += 1
        return found

    def value(self) -> Entry:
        self.peek()
        while True:
            try:
                value, end = parse_prefix(self._text, self._place)
                break
            except BadRecord as error:
                raise self.fault(str(error)) from None
            except json.JSONDecodeError as error:
                cause = f"not valid JSON ({error.msg.removesuffix(' at').lower()})"
                if len(self._text) - self._place > MAX_RECORD_BYTES:
                    raise self.fault(f"{cause}, or {TOO_LARGE}") from None
                if not self._grow():
                    raise self.fault(cause) from None
        line, source = self._line, self._text[self._place : end]
        self._move(end)
        try:
            return Entry(self._path, line, as_record(value, source))
        except BadRecord as error:
            return Entry(self._path, line, error)

    def fault(self, cause: str) -> FileFault:
        return FileFault(self._path, self._line, cause)

    def _move(self, place: int) -> None:
        self._line += self._text.count("\n", self._place, place)
        self._place = place

    def _grow(self) -> bool:
        """At least doubling, so that parsing a large value again and again stays linear."""
        rest = self._text[self._place :]
        added, wanted = [], max(len(rest), CHUNK_CHARACTERS)
        while wanted > 0 and (piece := next(self._pieces, None)):
            added.append(piece[1])
            wanted -= len(piece[1])
        self._text, self._place = rest + "".join(added), 0
        return bool(added)
