"""Input files in any format: finding them, decoding their text, and saying where a fault is."""

import codecs
import io
import logging
import os
import re
import stat
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ncls_cli.errors import BadRecord, BadSetting, NclsError
from ncls_cli.files import is_stdout
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record
from ncls_cli.lines import STDIN, display_name, kind_of_binary, opened, peek

log = logging.getLogger(__name__)

_UNDECODED = re.compile("[\0\udc80-\udcff]")
# Two bytes of GBK are often valid UTF-8 by chance, but hardly ever one of these.
_SURELY_UTF8 = re.compile(
    "[\u0800-\U0010ffff]|[A-Za-z]{2}[\xc0-\u017f]|[\xc0-\u017f][a-z]{2}|[^\0-\x7f]{8}"
)
_BIG5 = re.compile("[\ue4c6-\ue765]")  # what GBK makes of Big5's punctuation and common characters
_BYTE_ORDER_MARKS = (
    *((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32")),
    *((codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16")),
)
_PAGE_ENDINGS = ("html", "htm", "shtml", "xhtml")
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


def encoding_named(name: str) -> str:
    """The codec to use for a name that a user gives."""
    try:
        "".encode(name)
    except LookupError:
        raise BadSetting(f'there is no encoding "{name}"') from None
    name = codecs.lookup(name).name
    # GB18030 is a superset of both, and files that are said to be GBK often need it.
    return "gb18030" if name in ("gbk", "gb2312") else name


def bare_name(path: str) -> Path:
    """A file's name without its folder or the suffix of its compression."""
    return Path(re.sub(r"(?i)\.(gz|xz)$", "", Path(path).name))


def _files_under(root: Path) -> Iterator[Path]:
    """A folder's files at any depth, following links. One that cannot be listed is yielded too."""
    waiting, seen = deque([root]), set[Path]()
    while waiting:
        folder = waiting.popleft()
        if (real := folder.resolve()) in seen:  # a link may lead back up, or to a neighbour
            continue
        seen.add(real)
        try:
            # In a folder that can be listed but not entered, the names are known but no more.
            entries = sorted(folder.iterdir(), key=lambda each: (each.is_symlink(), each.name))
        except OSError:
            yield folder
            continue
        names = {each.name for each in entries}
        for each in entries:
            if each.name.startswith((".", "~$")):  # the latter is Office's mark of an open file
                continue
            try:
                mode = each.stat().st_mode
            except OSError:  # a broken link
                yield each
                continue
            if stat.S_ISDIR(mode) and not _belongs_to_a_page(each.name, names):
                waiting.append(each)
            elif stat.S_ISREG(mode) and not is_stdout(each):
                yield each


def _belongs_to_a_page(folder: str, neighbours: set[str]) -> bool:
    """A browser saves a page's pictures and advertisements beside it, in a folder NAME_files."""
    name = folder.removesuffix("_files")
    return name != folder and any(f"{name}.{end}" in neighbours for end in _PAGE_ENDINGS)


def cannot_be_read(path: str) -> str | None:
    """Why a folder cannot be listed or a link followed, if that is so."""
    try:
        if Path(path).is_dir():
            for each in Path(path).iterdir():
                each.lstat()
        else:
            Path(path).stat()
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return None


def _is_utf8(line: str, encoding: str) -> bool | None:
    """Whether a line that decoded in another encoding is UTF-8. None if it could be either."""
    try:
        text = line.replace("€", "\udc80").encode(encoding, "surrogateescape").decode()
    except UnicodeError:
        return False
    return True if _SURELY_UTF8.search(text) else None


@dataclass(frozen=True)
class Files:
    paths: Sequence[str]
    encoding: str = "utf-8"
    newline: str | None = None  # as open() takes it: by default, any convention
    skipped: list[str] = field(default_factory=list)  # by `walk`, for their suffixes

    def walk(self, *suffixes: str) -> Iterator[str]:
        """The paths, with each folder replaced by its files that have one of the suffixes.

        A subfolder or a link that cannot be read is among them, so that opening it says why.
        """
        for path in self.paths:
            if path == STDIN or cannot_be_read(path) or not Path(path).is_dir():
                yield path
                continue
            visible = sorted(map(str, _files_under(Path(path))))
            found = [
                each
                for each in visible
                if bare_name(each).suffix.lower() in suffixes or cannot_be_read(each)
            ]
            suffix = " or ".join(filter(None, [", ".join(suffixes[:-1]), *suffixes[-1:]]))
            if not found:
                raise NclsError(f"{path}: the folder has no {suffix} files")
            if others := sorted(set(visible) - set(found)):
                self.skipped.extend(others)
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
            marked = (name for mark, name in _BYTE_ORDER_MARKS if first_bytes.startswith(mark))
            encoding = next(marked, self.encoding)
            may_be_utf8 = not encoding.startswith("utf")
            # Escaping the bytes that do not decode lets the message name their line.
            text = io.TextIOWrapper(stream, encoding, _ESCAPING, self.newline)
            try:
                while piece := text.readline(size):
                    if number == 1 and (kind := kind_of_binary(first_bytes)):
                        raise FileFault(path, 1, kind)
                    if may_be_utf8 and not piece.isascii():
                        if is_utf8 := _is_utf8(piece, encoding):
                            cause = f"the text is UTF-8, not {encoding.upper()}"
                            raise WrongEncoding(
                                path, number, f"{cause}; read it without --encoding"
                            )
                        may_be_utf8 = is_utf8 is None
                    if _UNDECODED.search(piece) or (encoding == "gb18030" and _BIG5.search(piece)):
                        raise UnicodeError
                    yield number, piece.removeprefix("\ufeff")
                    if piece.endswith("\n"):
                        number += 1
            except UnicodeError:
                tried = encoding.replace("gb18030", "gbk")
                others = [name for name in _USUAL_ENCODINGS if name != tried]
                remedy = f"name its encoding with --encoding (often {' or '.join(others)})"
                if list(self.paths) != [path]:
                    remedy += ", or convert it with iconv if the other files differ"
                nul = ", or holds a NUL character" if "\0" in piece else ""
                cause = f"the text is not {encoding.upper()}{nul}; {remedy}"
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
        except NclsError as error:  # it cannot be opened, which says nothing of the other files
            cause = cannot_be_read(path) or str(error).removeprefix(f"{display_name(path)}: ")
            return Entry(path, 0, BadRecord(cause))


def damaged(kind: str, error: Exception) -> str:
    """The message for a file that a library failed to parse."""
    cause = " ".join(str(error).split())[:100] or type(error).__name__
    return f"it is damaged, or is not {kind} file ({cause})"
