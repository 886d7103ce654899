"""Files that are one article each. A format's reader gives the title and the paragraphs."""

import logging
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import NamedTuple

from ncls_cli.corpus.importers.plain import read_jsonl, read_text, whole_file
from ncls_cli.corpus.importers.reading import Entry, Files, bare_name
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import Record
from ncls_cli.lines import STDIN, display_name, opened
from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import join_chinese_lines

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 64 * 2**20

# The module of each format has a function `read_article`, and is imported only when it is needed.
SUFFIXES = {
    **{".md": "markdown", ".markdown": "markdown", ".pdf": "pdf", ".docx": "docx"},
    **{".html": "html", ".htm": "html", ".xhtml": "html", ".txt": "text"},
}
_OTHER_WORD_PROCESSORS = (".doc", ".rtf", ".odt", ".wps", ".pages")
_TABLES = {".csv": "csv", ".tsv": "csv", ".xlsx": "xlsx", ".parquet": "parquet", ".json": "json"}


class Article(NamedTuple):
    title: str
    paragraphs: list[str]
    lost: str = ""  # says what part of the file could not be read

    def fields(self) -> Record:
        """The title is also the document's first line, which the paragraphs may have already."""
        title, lines = _one_line(self.title), list(filter(None, map(_one_line, self.paragraphs)))
        lines = lines if not title or title in lines[:3] else [title, *lines]
        if not lines:
            raise BadRecord("no text was found in it")
        fields: Record = ({"title": title} if title else {}) | {"document": "\n".join(lines)}
        return fields | (
            {"warnings": [{"kind": "truncated", "detail": self.lost}]} if self.lost else {}
        )


def _one_line(text: str) -> str:
    return " ".join(join_chinese_lines(normalize(text)).split())


def _reader_of(layout: str) -> Callable[[Files], Iterator[Entry]]:
    suffixes = [suffix for suffix, own in SUFFIXES.items() if own == layout]
    return lambda files: (read_document(files, path, layout) for path in files.walk(*suffixes))


read_markdown, read_html, read_pdf, read_docx = map(_reader_of, ("markdown", "html", "pdf", "docx"))


def read_auto(files: Files) -> Iterator[Entry]:
    """Folders give their articles. A file that is named may also hold records."""
    for path in files.walk(*SUFFIXES):
        if layout := layout_of(path):
            yield read_document(files, path, layout)
        elif holds_records(path):
            yield from read_jsonl(Files([path], files.encoding))
        else:
            yield unknown_kind(path)


def layout_of(path: str) -> str | None:
    return SUFFIXES.get(bare_name(path).suffix.lower())


def holds_records(path: str) -> bool:
    """A pipe, such as <(...), has no suffix."""
    return path == STDIN or bare_name(path).suffix.lower() in ("", ".jsonl", ".ndjson")


def unknown_kind(path: str) -> Entry:
    suffix, advice = bare_name(path).suffix.lower(), "give its format with --format"
    if suffix in _OTHER_WORD_PROCESSORS:
        advice = "save it as .docx or as PDF first"
    elif suffix in _TABLES:
        advice = f"make records of it with ncls import --format {_TABLES[suffix]}"
    cause = f"its extension is not {', '.join(SUFFIXES)} or .jsonl"
    return Entry(path, 0, BadRecord(f"{cause}; {advice}"))


def read_document(files: Files, path: str, layout: str) -> Entry:
    """Whatever is wrong with the file is told in the entry, so that the others are still read."""
    try:
        if layout == "text":
            return _as_a_whole(next(read_text(Files([path], files.encoding))))
        read_article = import_module(f"{__package__}.{layout}").read_article
        name = {"id": display_name(path)}
        if layout == "markdown":
            return _as_a_whole(whole_file(files, path, lambda t: name | read_article(t).fields()))
        with opened(path) as stream:
            if len(data := stream.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
                raise BadRecord(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        if (article := read_article(data, files.encoding)).lost:
            log.warning("%s: %s", display_name(path), article.lost)
        return Entry(path, 0, name | article.fields())
    except NclsError as error:
        return Entry(path, 0, BadRecord(str(error).removeprefix(f"{display_name(path)}: ")))


def _as_a_whole(entry: Entry) -> Entry:
    """With no line, a fault is that of a file, and does not stop the reading of the others."""
    if isinstance(entry.content, BadRecord) and entry.line > 1:
        return Entry(entry.path, 0, BadRecord(f"line {entry.line}: {entry.content}"))
    return Entry(entry.path, 0, entry.content)
