"""What is slow to make, kept on disk. An entry is a folder, named by a digest of its origins."""

import hashlib
import json
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from ncls_cli.errors import NclsError
from ncls_cli.files import sync

FORMAT_VERSION = 1  # part of every name: raise it when the same input would give other contents

_CONTENTS = "contents.json"
_OURS = re.compile(r"\.?[a-z]+-[0-9a-f]{32}")


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digests(paths: Iterable[Path]) -> list[str]:
    """Of those that are files which can be read. Each is read again only once it has changed."""
    digests = []
    for path in paths:
        with suppress(OSError, ValueError):  # a command's argument may be no valid path at all
            if path.is_file():
                status = path.stat()
                digests.append(_digest_as_of(path.resolve(), status.st_size, status.st_ctime_ns))
    return digests


@lru_cache(256)
def _digest_as_of(path: Path, _size: int, _changed: int) -> str:
    return file_digest(path)


class Store:
    def __init__(self, folder: Path, writable: bool = True) -> None:
        self._folder = folder
        self._writable = writable
        self._used: set[Path] = set()

    def entry(self, kind: str, made_from: object, make: Callable[[Path], None]) -> Path:
        """The folder, which `make` fills unless it is there already.

        `made_from` is None for an input that can be read only once, such as a pipe.
        """
        path = self._path(kind, made_from)
        if not self._is_whole(path):
            if not self._writable:
                raise NclsError(
                    f"the data that rank 0 prepared is not in {self._folder}. Every rank needs the "
                    "same command and data, and that folder must be on a file system that they "
                    "share"
                )
            path = self._make(kind, made_from, make)
        self._used.add(path)
        return path

    def prune(self) -> None:
        """Remove the entries that this run has not asked for, and any that a crash left."""
        for path in set(self._folder.iterdir()) - self._used:
            if _OURS.fullmatch(path.name):
                shutil.rmtree(path)

    def _path(self, kind: str, made_from: object) -> Path:
        digest = hashlib.sha256(json.dumps([FORMAT_VERSION, made_from]).encode()).hexdigest()
        return self._folder / f"{kind}-{digest[:32]}"

    def _make(self, kind: str, made_from: object, make: Callable[[Path], None]) -> Path:
        partial = self._folder / f".partial-{uuid4().hex}"
        partial.mkdir(parents=True)
        try:
            make(partial)
            files = sorted(partial.iterdir())
            contents = {file.name: self._describe(file) for file in files}
            (partial / _CONTENTS).write_text(json.dumps(contents))
            sync(*partial.iterdir())
            path = self._path(kind, made_from or list(map(file_digest, files)))
            if not self._is_whole(path):  # another run may have been quicker
                shutil.rmtree(path, ignore_errors=True)
                try:
                    partial.replace(path)
                except OSError:
                    if not self._is_whole(path):
                        raise
            return path
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _is_whole(self, path: Path) -> bool:
        try:
            contents = json.loads((path / _CONTENTS).read_bytes())
            return all(self._describe(path / name) == was for name, was in contents.items())
        except (OSError, ValueError, AttributeError):
            return False

    def _describe(self, path: Path) -> list[int]:
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(2**20):
                checksum = zlib.crc32(block, checksum)
        return [path.stat().st_size, checksum]


def user_cache() -> Path:
    """The folder that $NCLS_CACHE names, or else the platform's folder for caches."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("NCLS_CACHE") or user_cache_path("ncls"))
