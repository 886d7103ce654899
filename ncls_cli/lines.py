"""Lines from files and pipes, in bounded memory, with notice of a producer's pauses."""

import io
import lzma
import re
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xz

from ncls_cli.errors import NclsError
from ncls_cli.files import open_by_suffix

STDIN = "-"

_CHUNK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.05
_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b[]P^_][^\a\x1b\n]*+(?:\a|\x1b\\)?"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_BINARY_KINDS = {
    rb"\x1f\x8b|\xfd7zXZ": "the data is compressed; give it as a file whose name ends in .gz or "
    ".xz",
    rb"BZh[1-9]1AY": "the data is compressed by bzip2; pipe it in from bzcat",
    rb"\x28\xb5\x2f\xfd": "the data is compressed by zstd; pipe it in from zstdcat",
    rb"PK\x03\x04": "this is a workbook or a zip; unpack it, or use ncls import --format xlsx",
    rb"\xd0\xcf\x11\xe0": "this is an old or encrypted Office file; save it as .xlsx, .docx or CSV",
    rb"PAR1[\x00-\x1f]": "this is Parquet; use ncls import --format parquet",
    rb"%PDF-\d": "this is a PDF; use ncls import --format pdf",
    rb"\x80[\x02-\x05][\x95\]}(c)X]": "this is a pickle, which is never loaded: it can run code",
}


def kind_of_binary(start: bytes) -> str | None:
    """If these bytes start a known binary format, a message that says what to do with it."""
    return next((kind for magic, kind in _BINARY_KINDS.items() if re.match(magic, start)), None)


def peek(stream: Any) -> bytes:
    """The first few bytes, which stay to be read."""
    if hasattr(stream, "peek"):
        return stream.peek(8)[:8]
    place, start = stream.tell(), stream.read(8)
    stream.seek(place)
    return start


def stdin_has_paused() -> bool:
    """Whether reading stdin now would wait for its producer."""
    return _would_wait(sys.stdin.buffer)


def display_name(path: str) -> str:
    """The name of a file in messages."""
    return "stdin" if path == STDIN else path


def read_lines(path: str, max_bytes: int) -> Iterator[bytes | None]:
    """Yield each line without its newline, and None before waiting for a slow producer.

    A line over `max_bytes` is yielded as soon as that is known, and its remainder is dropped.
    """
    with opened(path) as stream:
        yield from _split(stream, max_bytes)


@contextmanager
def opened(path: str) -> Iterator[Any]:
    """A file or stdin, in binary. A fault in reading it is reported with its name."""
    try:
        if path == STDIN:
            yield sys.stdin.buffer
        else:
            with open_by_suffix(Path(path), "rb") as stream:
                yield stream
    except (OSError, EOFError, lzma.LZMAError, xz.XZError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise NclsError(f"{display_name(path)}: cannot be read: {cause}") from None


def _split(stream: io.BufferedIOBase, max_bytes: int) -> Iterator[bytes | None]:
    pending = bytearray()
    dropping = False
    while True:
        if _would_wait(stream):
            yield None
        chunk = (stream.read if stream.seekable() else stream.read1)(_CHUNK_BYTES)
        if not chunk:
            break
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            if not dropping:
                yield bytes(pending) + piece if pending else piece
            pending.clear()
            dropping = False
        if not dropping:
            pending += rest
        if len(pending) > max_bytes + 3:  # the caller may yet remove a byte order mark
            yield bytes(pending)
            pending.clear()
            dropping = True
    if pending:
        yield bytes(pending)


def _would_wait(stream: Any) -> bool:
    return not stream.seekable() and not select.select([stream], [], [], _PAUSE_SECONDS)[0]


def without_escapes(text: str) -> str:
    """Remove whatever would move a terminal's cursor, or change its colours or its title."""
    return _ESCAPE.sub("", text)
