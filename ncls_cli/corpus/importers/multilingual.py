"""CrossSum, whose languages are only in its file names, and XWikis, whose texts are nested."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ncls_cli.corpus.importers.plain import read_jsonl
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import Entry, Files, bare_name
from ncls_cli.jsonl import Record
from ncls_cli.records import get_text
from ncls_cli.text.languages import language_code

_PAIR = re.compile(r"([a-z_]+)-([a-z_]+)_(train|val|test)\.jsonl")
_XWIKIS_FIELDS = {
    "src_title": "title",
    "src_document": "document",
    "src_summary": "summary",
    "tgt_summary": "target",
}


def read_crosssum(files: Files) -> Iterator[Entry]:
    """Read CrossSum, taking the languages and the split from each file's name."""
    for path in files.walk(".jsonl"):
        if name := _PAIR.fullmatch(bare_name(path).name):
            convert = partial(_from_crosssum, name[1], name[2], name[3])
            yield from read_jsonl(replace(files, paths=[path]), convert)
        else:
            example = "english-chinese_simplified_test.jsonl"
            yield Entry(path, 0, BadRecord(f"its name must give its languages, as {example} does"))


def read_xwikis(files: Files) -> Iterator[Entry]:
    """Read XWikis, joining each article's sections into one document."""
    for path in files.walk(".jsonl"):
        yield from read_jsonl(replace(files, paths=[path]), _from_xwikis)


def _from_crosssum(source: str, target: str, split: str, record: Record) -> Record:
    """Its `summary` is in the other language, and so is our `target`."""
    own = {
        "source_lang": language_code(source),
        "target_lang": language_code(target),
        "split": split,
        "document": get_text(record, "text", "--format"),
        "target": get_text(record, "summary", "--format"),
    }
    return own | {key: value for key, value in record.items() if key not in ("text", "summary")}


def _from_xwikis(record: Record) -> Record:
    sections = record.get("src_document")
    if not (isinstance(sections, list) and all(isinstance(each, dict) for each in sections)):
        raise BadRecord('"src_document" is not a list of sections')
    parts = (section.get(key) for section in sections for key in ("title", "content"))
    lines = [part.strip() for part in parts if isinstance(part, str) and part.strip()]
    whole = record | {"src_document": "\n".join(lines)}
    return {
        _XWIKIS_FIELDS.get(key, key): value for key, value in whole.items() if value is not None
    }
