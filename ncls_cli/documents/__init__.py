"""Files that are one article each. A format's reader gives the title and the paragraphs."""

import logging
from importlib import import_module

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.inputs import Entry, Files, bare_name
from ncls_cli.lines import STDIN, display_name, opened

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 64 * 2**20

# The module of each format has a function `read_article`, and is imported only when it is needed.
SUFFIXES = {
    **{".md": "markdown", ".markdown": "markdown", ".pdf": "pdf", ".docx": "docx"},
    **{".html": "html", ".htm": "html", ".xhtml": "html", ".txt": "text"},
}
_OTHER_WORD_PROCESSORS = (".doc", ".rtf", ".odt", ".wps", ".pages")
_TABLES = {".csv": "csv", ".tsv": "csv", ".xlsx": "xlsx", ".parquet": "parquet", ".json": "json"}


def format_of(path: str) -> str | None:
    """The format of document that the file's extension stands for, if any."""
    return SUFFIXES.get(bare_name(path).suffix.lower())


def holds_records(path: str) -> bool:
    """Whether to read the file as JSONL. A pipe, such as <(...), has no suffix."""
    return path == STDIN or bare_name(path).suffix.lower() in ("", ".jsonl", ".ndjson")


def unknown_kind(path: str) -> Entry:
    """The fault of a file whose extension names no format, with advice on what to do."""
    suffix, advice = bare_name(path).suffix.lower(), "give its format with --format"
    if suffix in _OTHER_WORD_PROCESSORS:
        advice = "save it as .docx or as PDF first"
    elif suffix in _TABLES:
        advice = f"make records of it with ncls import --format {_TABLES[suffix]}"
    cause = f"its extension is not {', '.join(SUFFIXES)} or .jsonl"
    return Entry(path, 0, BadRecord(f"{cause}; {advice}"))


def read_document(files: Files, path: str, kind: str) -> Entry:
    """Read one file as a record. A fault goes in the entry, so that other files are still read."""
    name = display_name(path)
    try:
        if kind == "text":
            alone = Files([path], files.encoding)
            return _as_a_whole(alone.whole(path, lambda text: {"id": name, "document": text}))
        read_article = import_module(f"{__name__}.{kind}").read_article
        if kind == "markdown":
            return _as_a_whole(files.whole(path, lambda text: read_article(text).as_record(name)))
        with opened(path) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise BadRecord(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        article = read_article(data, files.encoding)
        if article.lost:
            log.warning("%s: %s", name, article.lost)
        return Entry(path, 0, article.as_record(name))
    except NclsError as error:
        return Entry(path, 0, BadRecord(str(error).removeprefix(f"{name}: ")))


def _as_a_whole(entry: Entry) -> Entry:
    """With no line, a fault is that of a file, and does not stop the reading of the others."""
    if isinstance(entry.content, BadRecord) and entry.line > 1:
        return Entry(entry.path, 0, BadRecord(f"line {entry.line}: {entry.content}"))
    return Entry(entry.path, 0, entry.content)
