"""Reading a glossary, from JSONL or a spreadsheet whose field names are languages."""

import logging
from collections.abc import Iterator

from ncls_cli.corpus.importers.table import read_csv
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.inputs import Files, WrongEncoding, bare_name
from ncls_cli.jsonl import Record
from ncls_cli.records import Source
from ncls_cli.text.glossary import Glossary, column_of
from ncls_cli.text.languages import is_language

log = logging.getLogger(__name__)

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


def read_glossary(path: str) -> Glossary:
    """Read a glossary from a spreadsheet or from JSONL, by the file's extension."""
    if bare_name(path).suffix.lower() in _TABLE_SUFFIXES:
        entries = list(map(_entry, _rows(path)))
    else:
        entries = list(Source([path]).read(_entry))
    if entries and sum(map(is_language, {key for entry in entries for key in entry})) < 2:
        raise NclsError(
            f"{path} has no terms in two languages; its keys, or its header, must be language "
            "codes, such as en,zh"
        )
    if not entries:
        log.warning("%s has no terms", path)
    return Glossary(path, entries)


def _rows(path: str) -> Iterator[Record]:
    try:
        for row in read_csv(Files([path])):
            if isinstance(row.content, BadRecord):
                raise NclsError(f"{row.place}: {row.content}")
            yield row.content
    except WrongEncoding as fault:
        raise NclsError(
            f"{fault.entry.place}: the text is not UTF-8, and --encoding does not apply to a "
            'glossary; save it as "CSV UTF-8" or as .xlsx'
        ) from None


def _entry(record: Record) -> dict[str, str]:
    terms = {column_of(key): value for key, value in record.items() if isinstance(value, str)}
    return {language: term.strip() for language, term in terms.items() if term.strip()}
