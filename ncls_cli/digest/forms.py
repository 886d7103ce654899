"""Summaries for people: as text, as Markdown, or as a spreadsheet."""

from collections.abc import Iterator

from ncls_cli.jsonl import Record, format_record
from ncls_cli.lines import without_escapes
from ncls_cli.reporting.spreadsheet import BOM, as_cell, csv_bytes
from ncls_cli.reporting.tables import as_markdown_text

FORMS = ("jsonl", "text", "csv", "markdown")

_COLUMNS = ("id", "title", "output", "source_lang", "target_lang", "warnings", "models", "evidence")


def heading(form: str) -> bytes:
    return BOM + csv_bytes([_COLUMNS]) if form == "csv" else b""


def entry(record: Record, number: int, form: str) -> bytes:
    if form == "jsonl":
        return format_record(record) + b"\n"
    name = str(record.get("id", number))
    doubts = [f"{each['kind']}: {each.get('detail', '')}" for each in record["warnings"]]
    if form == "csv":
        lists = {
            "warnings": doubts,
            "models": record["models"],
            "evidence": record.get("evidence", []),
        }
        cells = record | {"id": name} | {key: " | ".join(each) for key, each in lists.items()}
        texts = (without_escapes(str(cells.get(column) or "")) for column in _COLUMNS)
        return csv_bytes([map(as_cell, texts)])
    lines = (_as_markdown if form == "markdown" else _as_text)(
        name, record["output"].split("\n"), doubts
    )
    return without_escapes("\n" * (number > 1) + "\n".join(lines) + "\n").encode("utf-8", "replace")


def _as_text(name: str, lines: list[str], doubts: list[str]) -> Iterator[str]:
    yield name
    yield from (f"  {line}" for line in lines if line)
    yield from (f"  ! {doubt}" for doubt in doubts)


def _as_markdown(name: str, lines: list[str], doubts: list[str]) -> Iterator[str]:
    yield from (
        f"## {as_markdown_text(name)}",
        "",
        "  \n".join(map(as_markdown_text, filter(None, lines))),
    )
    yield from (f"\n> **Warning**, {as_markdown_text(doubt)}" for doubt in doubts)
