"""Files that are one article each, which the `documents` package reads."""

from collections.abc import Iterator

from ncls_cli.corpus.importers.plain import read_jsonl
from ncls_cli.documents import (
    SUFFIXES,
    format_of,
    holds_records,
    read_document,
    suffixes_of,
    unknown_kind,
)
from ncls_cli.inputs import Entry, Files


def read_articles(files: Files, kind: str) -> Iterator[Entry]:
    """Read every file as an article of one format."""
    return (read_document(files, path, kind) for path in files.walk(*suffixes_of(kind)))


def read_auto(files: Files) -> Iterator[Entry]:
    """Read each file by its extension. Only a file that is named directly may hold records."""
    for path in files.walk(*SUFFIXES):
        if kind := format_of(path):
            yield read_document(files, path, kind)
        elif holds_records(path):
            yield from read_jsonl(Files([path], files.encoding))
        else:
            yield unknown_kind(path)
