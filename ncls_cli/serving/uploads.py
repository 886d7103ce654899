"""An uploaded file as a record. It is read as `summarize` would read it from a disk."""

from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from ncls_cli.documents import SUFFIXES, format_of
from ncls_cli.errors import Failure, NclsError
from ncls_cli.inputs import Files
from ncls_cli.jsonl import Record
from ncls_cli.processing import Unread
from ncls_cli.records import Located
from ncls_cli.summarizing.pipeline import SummaryStep
from ncls_cli.summarizing.reading import InputReader


def read_upload(
    step: SummaryStep, name: str, content: bytes, encoding: str
) -> Located[Record] | Unread:
    """The client's name for the file becomes the id. Only a known extension reaches the disk."""
    suffix = PureWindowsPath(name).suffix  # either kind of slash may come before the name
    if not format_of(plain_name := f"upload{suffix}"):
        return unread(name, f"its extension is not {', '.join(SUFFIXES)}")
    with TemporaryDirectory() as folder:
        path = Path(folder, plain_name)
        path.write_bytes(content)
        ((item,),) = InputReader(step, Files([str(path)], encoding)).windows()
    if isinstance(item, Unread):
        return unread(name, str(item.failure.error))
    return Located(item.value | {"id": name}, name)


def unread(name: str, cause: str) -> Unread:
    return Unread(Located({"id": name}, name), Failure(NclsError(cause)))
