"""Files that are one article each. A format's reader gives the title and the paragraphs."""

import logging

from ncls_cli.documents import ocr
from ncls_cli.documents.isolation import run_limited
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.inputs import Entry, Files, bare_name, cannot_be_read
from ncls_cli.jsonl import Record
from ncls_cli.lines import STDIN, display_name, opened

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 64 * 2**20

# The module of each format has a function `read_article`, and is imported only when it is needed.
SUFFIXES = {
    **{".md": "markdown", ".markdown": "markdown", ".pdf": "pdf", ".docx": "docx"},
    **{".html": "html", ".htm": "html", ".xhtml": "html", ".shtml": "html"},
    **{".mhtml": "mhtml", ".mht": "mhtml", ".eml": "mail", ".txt": "text"},
}
# Most pictures in a folder are no documents, so one is read only if it or its format is named.
_PICTURES = dict.fromkeys((".png", ".jpg", ".jpeg", ".tif", ".tiff"), "image")
FORMATS = sorted({*SUFFIXES.values(), "image"})
_OTHER_WORD_PROCESSORS = (".doc", ".rtf", ".odt", ".wps", ".pages")
_TABLES = {".csv": "csv", ".tsv": "csv", ".xlsx": "xlsx", ".parquet": "parquet", ".json": "json"}


def format_of(path: str) -> str | None:
    """The format of document that the file's extension stands for, if any."""
    return (SUFFIXES | _PICTURES).get(bare_name(path).suffix.lower())


def suffixes_of(kind: str) -> list[str]:
    """The extensions to look for in a folder, for one format or for "auto"."""
    if kind == "auto":
        return list(SUFFIXES)
    return [suffix for suffix, each in (SUFFIXES | _PICTURES).items() if each == kind]


def holds_records(path: str) -> bool:
    """Whether to read the file as JSONL. A pipe, such as <(...), has no suffix."""
    if path == STDIN:
        return True
    return bare_name(path).suffix.lower() in ("", ".jsonl", ".ndjson") and not cannot_be_read(path)


def unknown_kind(path: str) -> Entry:
    """The fault of a file whose extension names no format, with advice on what to do."""
    if cause := cannot_be_read(path):
        return Entry(path, 0, BadRecord(cause))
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
    if path != STDIN and (cause := cannot_be_read(path)):
        return Entry(path, 0, BadRecord(cause))
    try:
        if kind in ("text", "markdown"):
            alone = Files([path], files.encoding)
            entry = _as_a_whole(alone.whole(path, lambda text: {"id": name, "document": text}))
            if kind == "text":
                return entry
            record = read_content(entry.record()["document"], kind)
        else:
            with opened(path) as stream:
                record = read_content(stream.read(MAX_FILE_BYTES + 1), kind, files.encoding)
    except NclsError as error:
        return Entry(path, 0, BadRecord(str(error).removeprefix(f"{name}: ")))
    for warning in record.get("warnings", ()):
        log.warning("%s: %s", name, warning["detail"])
    return Entry(path, 0, {"id": name, **record})


def read_content(content: bytes | str, kind: str, encoding: str = "utf-8") -> Record:
    """Make a record with no id from a file's bytes, or from the text of a Markdown page."""
    if len(content) > MAX_FILE_BYTES:
        raise BadRecord(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        return run_limited("article:read_record", kind, content, encoding)
    except ocr.NeedsOcr as needed:
        (scans,) = needed.args
    if len(scans) > ocr.MAX_PAGES:
        raise BadRecord(f"it is over the limit of {ocr.MAX_PAGES} scanned pages")
    # OCR needs more memory than a reader may have, but its work on a page is bounded.
    recognized = {
        number: ocr.recognize(run_limited(f"{kind}:page_picture", content, number))
        for number in scans
    }
    return run_limited("article:read_record", kind, content, encoding, recognized)


def _as_a_whole(entry: Entry) -> Entry:
    """With no line, a fault is that of a file, and does not stop the reading of the others."""
    if isinstance(entry.content, BadRecord) and entry.line > 1:
        return Entry(entry.path, 0, BadRecord(f"line {entry.line}: {entry.content}"))
    return Entry(entry.path, 0, entry.content)
