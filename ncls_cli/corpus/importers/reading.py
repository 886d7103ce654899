"""What every importer shares: decoding lines, finding files, and reporting bad entries."""

import io
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record
from ncls_cli.lines import STDIN, display_name, opened

log = logging.getLogger(__name__)

_UNDECODED = re.compile("[\0\udc80-\udcff]")


@dataclass(frozen=True)
class Entry:
    """A record, or the reason that there is none, and where it starts."""

    path: str
    line: int
    content: Record | BadRecord

    @property
    def place(self) -> str:
        return f"{display_name(self.path)}, line {self.line}"


class FileFault(NclsError):
    """The rest of a file cannot be read. Where a file is one record, that is only a bad entry."""

    def __init__(self, path: str, line: int, cause: str) -> None:
        self.entry = Entry(path, line, BadRecord(cause))
        super().__init__(f"{self.entry.place}: {cause}")


def bare_name(path: str) -> Path:
    """A file's name without its folder or the suffix of its compression."""
    return Path(re.sub(r"(?i)\.(gz|xz)$", "", Path(path).name))


@dataclass(frozen=True)
class Files:
    paths: Sequence[str]
    encoding: str = "utf-8"
    newline: str | None = None  # as open() takes it: by default, any convention

    def walk(self, suffix: str) -> Iterator[str]:
        """The paths, with each folder replaced by its files that have the suffix."""
        for path in self.paths:
            if path == STDIN or not Path(path).is_dir():
                yield path
                continue
            visible = sorted(
                str(each)
                for each in Path(path).rglob("*")
                if not any(part.startswith(".") for part in each.relative_to(path).parts)
                and each.is_file()
            )
            found = [each for each in visible if bare_name(each).suffix.lower() == suffix]
            if not found:
                raise NclsError(f"{path} has no {suffix} files")
            if others := len(visible) - len(found):
                log.warning("%s: files left out, as they are not %s: %d", path, suffix, others)
            yield from found

    def pieces(self, path: str, size: int) -> Iterator[tuple[int, str]]:
        """Numbered lines with their ends, in pieces of at most `size` characters."""
        number, piece = 1, ""
        with opened(path) as stream:
            # Escaping the bytes that do not decode lets the message name their line.
            text = io.TextIOWrapper(stream, self.encoding, "surrogateescape", self.newline)
            try:
                while piece := text.readline(size):
                    if number == 1 and piece.startswith("PK\3\4"):
                        raise FileFault(
                            path, 1, "this is a workbook or a zip; save it as CSV or text"
                        )
                    if _UNDECODED.search(piece):
                        raise UnicodeError
                    yield number, piece.removeprefix("\ufeff")
                    number += piece.endswith("\n")
            except UnicodeError:
                remedy = "name its encoding with --encoding (often gbk, utf-16 or cp1252)"
                if list(self.paths) != [path]:
                    remedy += ", or convert it with iconv if the other files differ"
                nul = ", or holds a NUL character" if "\0" in piece else ""
                cause = f"the text is not {self.encoding.upper()}{nul}; {remedy}"
                raise FileFault(path, number, cause) from None
            finally:
                if not stream.closed:
                    text.detach()  # the stream may be stdin, which is not ours to close

    def lines(self, path: str) -> Iterator[tuple[int, str]]:
        for number, line in self.pieces(path, MAX_RECORD_BYTES + 2):
            if len(line) > MAX_RECORD_BYTES + 1:
                raise FileFault(path, number, TOO_LARGE)
            yield number, line
