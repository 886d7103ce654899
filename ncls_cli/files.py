"""Writing files so that a crash or a full disk leaves the old ones whole."""

import gzip
import lzma
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import xz

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}


def sync(*paths: Path) -> None:
    """Wait until these files or folders would outlive a power cut."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Yield a temporary file for each path. They replace the paths once all are on disk."""
    # Two runs may write one path, and each needs its own temporary file.
    partials = [
        path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.partial") for path in paths
    ]
    try:
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        yield partials
        sync(*partials)
        for partial, path in zip(partials, paths, strict=True):
            partial.replace(path)
        with suppress(OSError):  # not every file system can do this for a folder
            sync(*{path.parent for path in paths})
    except OSError as error:
        names = dict(zip(map(str, partials), paths, strict=True))
        error.filename = names.get(str(error.filename), error.filename or paths[0])
        raise
    finally:
        for partial in partials:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which gets its name only once it is whole. `path` may be an empty one."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch:
        (partial := Path(scratch, path.name)).mkdir()
        with os_errors(path):
            yield partial
        partial.rename(path)


@contextmanager
def os_errors(path: Path) -> Iterator[None]:
    """Raise a failed write as an OSError about `path`.

    safetensors and tokenizers raise exceptions of their own, with the error's number in the text.
    """
    try:
        yield
    except OSError as error:
        error.filename = error.filename or path
        raise
    except Exception as error:
        if not (found := re.search(r"os error (\d+)|Os \{ code: (\d+)", str(error))):
            raise
        number = int(found[1] or found[2])
        raise OSError(number, os.strerror(number), str(path)) from None


def open_by_suffix(path: Path, mode: str, named_as: Path | None = None) -> IO[bytes]:
    """Open in binary, through the compression that the name calls for."""
    suffix = (named_as or path).suffix.lower()
    # Python's own reader stops silently at a padded or damaged stream that follows the first.
    exact = suffix == ".xz" and mode == "rb" and path.is_file()
    opener: Any = xz.open if exact else _OPENERS.get(suffix, open)
    return opener(path, mode)


@contextmanager
def open_for_writing(path: Path) -> Iterator[IO[bytes]]:
    """A file appears only once it is whole. A pipe or a device is written as it is."""
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
    else:
        with replacing(path.resolve()) as (partial,), open_by_suffix(partial, "wb", path) as stream:
            yield stream


def is_stdout(path: Path) -> bool:
    """Whether the shell has sent stdout into this very file."""
    try:
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    except (OSError, ValueError):
        return False
