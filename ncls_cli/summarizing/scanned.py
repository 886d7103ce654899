"""Marking the figures of a summary that OCR read from a picture, and so may have misread."""

from collections.abc import Iterator
from dataclasses import replace

from ncls_cli.checking.checker import earlier_warnings
from ncls_cli.documents import ocr
from ncls_cli.jsonl import Record
from ncls_cli.summarizing.draft import Draft
from ncls_cli.warnings import TextWarning, Warnings


def reading_models(record: Record) -> list[str]:
    """The models that it took to read the record's file."""
    return [ocr.MODEL] if any(each["kind"] == "ocr" for each in earlier_warnings(record)) else []


def scanned_figures(record: Record, summary: Draft, title: Draft) -> Warnings:
    """A warning for each figure of the summary or its title that comes from a scan."""
    scanned = {
        str(figure)
        for warning in earlier_warnings(record)
        if warning["kind"] == "ocr" and isinstance(warning.get("figures"), list)
        for figure in warning["figures"]
    }
    if not scanned:
        return ()
    in_title = (replace(each, field="output_title") for each in _marked(title, scanned))
    return (*_marked(summary, scanned), *in_title)


def _marked(draft: Draft, scanned: set[str]) -> Iterator[TextWarning]:
    """3000亿 may become 300 billion, so all are marked in a line whose source has one."""
    lines = draft.lines if draft.evidence else "\n".join(draft.lines).strip().split("\n")
    for number, line in enumerate(lines):
        if draft.evidence and scanned.isdisjoint(ocr.FIGURE.findall(draft.evidence[number])):
            continue
        for figure in dict.fromkeys(ocr.FIGURE.findall(line)):
            yield TextWarning(
                "ocr",
                f"{figure} was read from a picture",
                "{count} of {total} summaries have figures that were read from a picture",
                span=figure,
                line=number if len(lines) > 1 else None,
            )
