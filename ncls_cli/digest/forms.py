"""Summaries for people: as text, as Markdown, or as a spreadsheet."""

from collections.abc import Iterator
from itertools import zip_longest
from urllib.parse import quote

from ncls_cli.digest.story import shown, web_link
from ncls_cli.jsonl import Record, format_record
from ncls_cli.lines import without_escapes
from ncls_cli.reporting.spreadsheet import BOM, as_cell, csv_bytes
from ncls_cli.reporting.tables import as_markdown_text

FORMS = ("jsonl", "text", "csv", "markdown")

_COLUMNS = (
    *("id", "title", "output", "source_lang", "target_lang", "warnings", "models", "evidence"),
    *("output_title", "date", "url", "duplicates"),
)
_KEPT_IN_A_LINK = "%/:?#@!$&'*+,;=~"


def heading(form: str) -> bytes:
    return BOM + csv_bytes([_COLUMNS]) if form == "csv" else b""


def entry(record: Record, number: int, form: str) -> bytes:
    if form == "jsonl":
        return format_record(record) + b"\n"
    name = str(record.get("id", number))
    doubts = [f"{each['kind']}: {each.get('detail', '')}" for each in record["warnings"]]
    if form == "csv":
        cells = record | {"id": name, "warnings": doubts}
        texts = (without_escapes(_joined(cells.get(column), " | ")) for column in _COLUMNS)
        return csv_bytes([map(as_cell, texts)])
    if form == "markdown":
        text = "\n\n".join(_as_markdown(name, record, doubts))
    else:
        text = "\n".join(_as_text(name, record, doubts))
    gap = "\n" if number > 1 else ""
    return without_escapes(f"{gap}{text}\n").encode("utf-8", "replace")


def _joined(value: object, separator: str) -> str:
    return separator.join(map(str, value)) if isinstance(value, list) else str(value or "")


def _as_text(name: str, record: Record, doubts: list[str]) -> Iterator[str]:
    yield name
    if record.get("output_title"):
        yield f"  # {record['output_title']}"
    yield from (f"  {line}" for line in record["output"].split("\n") if line)
    yield from (f"  ! {doubt}" for doubt in doubts)
    if record.get("duplicates"):
        yield f"  = {_joined(record['duplicates'], ', ')}"


def _as_markdown(name: str, record: Record, doubts: list[str]) -> Iterator[str]:
    """Its paragraphs. Each line of the summary is followed by its source, as a quotation."""
    title = shown(record.get("output_title") or record.get("title"))
    yield f"## {as_markdown_text(title or name)}"
    facts = [as_markdown_text(shown(record.get("date")))]
    if link := web_link(shown(record.get("url"))):
        facts.append(f"<{quote(link.address, _KEPT_IN_A_LINK, errors='replace')}>")
    if title:
        facts.append(as_markdown_text(name))
    if record.get("duplicates"):
        facts.append(as_markdown_text(f"Also in: {_joined(record['duplicates'], ', ')}"))
    if any(facts):
        yield " · ".join(filter(None, facts))
    for line, source in zip_longest(record["output"].split("\n"), record.get("evidence", ())):
        if line:
            yield as_markdown_text(line)
        if source and source != line:
            yield f"> {as_markdown_text(source)}"
    yield from (f"**Warning**, {as_markdown_text(doubt)}" for doubt in doubts)
