"""Input files in any format: finding them, decoding their text, and saying where a fault is."""

import codecs
import io
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.files import is_stdout
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record
from ncls_cli.lines import STDIN, display_name, kind_of_binary, opened, peek

log = logging.getLogger(__name__)

_UNDECODED = re.compile("[\0\udc80-\udcff]")
_USUAL_ENCODINGS = ("utf-8", "gbk", "big5", "utf-16", "cp1252")
_MOST_NAMED = 10
_ESCAPING = "ncls-escape"
CHUNK_CHARACTERS = 1 << 16


def _escape(error: UnicodeError) -> tuple[str | bytes, int]:
    """Windows has put the euro sign into its GBK, at a byte that the standard leaves unused."""
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding == "gb18030" and error.object[error.start] == 0x80:
        return "€", error.start + 1
    return codecs.lookup_error("surrogateescape")(error)


codecs.register_error(_ESCAPING, _escape)


@dataclass(frozen=True)
class Entry:
    """A record, or the reason that there is none, and where it starts."""

    path: str
    line: int  # 0 where a file has none
    content: Record | BadRecord

    @property
    def place(self) -> str:
        return display_name(self.path) + (f", line {self.line}" if self.line else "")

    def record(self) -> Record:
        """Return the record, or raise its fault."""
        if isinstance(self.content, BadRecord):
            raise self.content
        return self.content


class FileFault(NclsError):
    """The rest of a file cannot be read. Where a file is one record, that is only a bad entry."""

    def __init__(self, path: str, line: int, cause: str) -> None:
        self.entry = Entry(path, line, BadRecord(cause))
        super().__init__(f"{self.entry.place}: {cause}")


class WrongEncoding(FileFault):
    """The text does not decode. The message advises giving --encoding."""


def bare_name(path: str) -> Path:
    """A file's name without its folder or the suffix of its compression."""
    return Path(re.sub(r"(?i)\.(gz|xz)$", "", Path(path).name))


def _belongs_to_a_page(file: Path, root: Path) -> bool:
    """A browser saves a page's pictures and advertisements beside it, in a folder NAME_files."""
    return any(
        (root / f"{str(folder).removesuffix('_files')}{suffix}").is_file()
        for folder in file.parents
        if folder.name.endswith("_files")
        for suffix in (".html", ".htm")
    )


@dataclass(frozen=True)
class Files:
    paths: Sequence[str]
    encoding: str = "utf-8"
    newline: str | None = None  # as open() takes it: by default, any convention

    def walk(self, *suffixes: str) -> Iterator[str]:
        """The paths, with each folder replaced by its files that have one of the suffixes."""
        for path in self.paths:
            if path == STDIN or not Path(path).is_dir():
                yield path
                continue
            visible = sorted(
                str(each)
                for each in Path(path).rglob("*")
                if not any(part.startswith(".") for part in each.relative_to(path).parts)
                and each.is_file()
                and not each.name.startswith("~$")  # Office's mark of an open file
                and not is_stdout(each)
                and not _belongs_to_a_page(each.relative_to(path), Path(path))
            )
            found = [each for each in visible if bare_name(each).suffix.lower() in suffixes]
            suffix = " or ".join(suffixes)
            if not found:
                raise NclsError(f"{path}: the folder has no {suffix} files")
            if others := sorted(set(visible) - set(found)):
                names = ", ".join(os.path.relpath(each, path) for each in others[:_MOST_NAMED])
                if len(others) > _MOST_NAMED:
                    names += f" and {len(others) - _MOST_NAMED} more"
                log.warning("%s: files skipped because they are not %s: %s", path, suffix, names)
            yield from found

    def pieces(self, path: str, size: int = CHUNK_CHARACTERS) -> Iterator[tuple[int, str]]:
        """Numbered lines with their ends, in pieces of at most `size` characters."""
        number, piece = 1, ""
        with opened(path) as stream:
            first_bytes = peek(stream)
            # Escaping the bytes that do not decode lets the message name their line.
            text = io.TextIOWrapper(stream, self.encoding, _ESCAPING, self.newline)
            try:
                while piece := text.readline(size):
                    if number == 1 and (kind := kind_of_binary(first_bytes)):
                        raise FileFault(path, 1, kind)
                    if _UNDECODED.search(piece):
                        raise UnicodeError
                    yield number, piece.removeprefix("\ufeff")
                    if piece.endswith("\n"):
                        number += 1
            except UnicodeError:
                tried = self.encoding.replace("gb18030", "gbk")
                others = [name for name in _USUAL_ENCODINGS if name != tried]
                remedy = f"name its encoding with --encoding (often {' or '.join(others)})"
                if list(self.paths) != [path]:
                    remedy += ", or convert it with iconv if the other files differ"
                nul = ", or holds a NUL character" if "\0" in piece else ""
                cause = f"the text is not {self.encoding.upper()}{nul}; {remedy}"
                raise WrongEncoding(path, number, cause) from None
            finally:
                if not stream.closed:
                    text.detach()  # the stream may be stdin, which is not ours to close

    def lines(self, path: str) -> Iterator[tuple[int, str]]:
        """Numbered lines with their ends. One that is too long for a record is a FileFault."""
        for number, line in self.pieces(path, MAX_RECORD_BYTES + 2):
            if len(line) > MAX_RECORD_BYTES + 1:
                raise FileFault(path, number, TOO_LARGE)
            yield number, line

    def whole(self, path: str, convert: Callable[[str], Record]) -> Entry:
        """Read a file that is one record, which `convert` makes from its text."""
        pieces, size = [], 0
        try:
            for _, piece in self.pieces(path):
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_RECORD_BYTES:
                    raise BadRecord(TOO_LARGE)
            return Entry(path, 1, convert("".join(pieces).strip()))
        except FileFault as fault:
            return fault.entry
        except BadRecord as error:
            return Entry(path, 1, error)


def damaged(kind: str, error: Exception) -> str:
    """The message for a file that a library failed to parse."""
    cause = " ".join(str(error).split())[:100] or type(error).__name__
    return f"it is damaged, or is not {kind} file ({cause})"
