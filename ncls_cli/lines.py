"""Lines from files and pipes, in bounded memory, with notice of a producer's pauses."""

import io
import lzma
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import xz

from ncls_cli.errors import NclsError
from ncls_cli.files import open_by_suffix

STDIN = "-"

_CHUNK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.05


def display_name(path: str) -> str:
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
        with (
            nullcontext(sys.stdin.buffer)
            if path == STDIN
            else open_by_suffix(Path(path), "rb") as stream
        ):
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
                yield bytes(pending) + piece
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


def _would_wait(stream: io.BufferedIOBase) -> bool:
    return not stream.seekable() and not select.select([stream], [], [], _PAUSE_SECONDS)[0]
