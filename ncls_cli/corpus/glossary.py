"""Terms and their translations, from JSONL or a spreadsheet whose field names are languages."""

from collections.abc import Iterator
from dataclasses import dataclass

from ncls_cli.corpus.importers.reading import FileFault, Files, bare_name
from ncls_cli.corpus.importers.table import read_csv
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import Record
from ncls_cli.records import Source
from ncls_cli.text.languages import base_language

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Glossary:
    name: str
    entries: list[dict[str, str]]  # each by language

    def pairs(self, source_lang: str, target_lang: str) -> list[tuple[str, str]]:
        source, target = base_language(source_lang), base_language(target_lang)
        return [(e[source], e[target]) for e in self.entries if source in e and target in e]


def read_glossary(path: str) -> Glossary:
    if bare_name(path).suffix.lower() in _TABLE_SUFFIXES:
        return Glossary(path, list(map(_entry, _rows(path))))
    return Glossary(path, list(Source([path]).read(_entry)))


def _rows(path: str) -> Iterator[Record]:
    try:
        for row in read_csv(Files([path])):
            if isinstance(row.content, BadRecord):
                raise NclsError(f"{row.place}: {row.content}")
            yield row.content
    except FileFault as fault:
        # Its advice names flags of import, so say where those are.
        raise NclsError(f"{fault} (ncls import --format csv has these flags)") from None


def _entry(record: Record) -> dict[str, str]:
    terms = {base_language(key): value for key, value in record.items() if isinstance(value, str)}
    return {language: term.strip() for language, term in terms.items() if term.strip()}
