"""Marking the figures of a summary that OCR read from a picture, and so may have misread."""

from collections.abc import Sequence

from ncls_cli.checking.checker import earlier_warnings
from ncls_cli.documents import ocr
from ncls_cli.jsonl import Record
from ncls_cli.warnings import TextWarning, Warnings


def reading_models(record: Record) -> list[str]:
    """The models that it took to read the record's file."""
    return [ocr.MODEL] if any(each["kind"] == "ocr" for each in earlier_warnings(record)) else []


def scanned_figures(record: Record, lines: Sequence[str], evidence: Sequence[str]) -> Warnings:
    """A warning for each figure of a line that comes from a scan.

    `evidence` has each line's source sentence, or is empty. A figure may have been converted on
    its way, as 3000亿 is to 300 billion, so all are marked in a line whose source has such a one.
    """
    scanned = {
        str(figure)
        for warning in earlier_warnings(record)
        if warning["kind"] == "ocr" and isinstance(warning.get("figures"), list)
        for figure in warning["figures"]
    }
    if not scanned:
        return ()
    return tuple(
        TextWarning(
            "ocr",
            f"{figure} was read from a picture",
            "{count} of {total} summaries have figures that were read from a picture",
            span=figure,
            line=number if len(lines) > 1 else None,
        )
        for number, line in enumerate(lines)
        if len(evidence) != len(lines) or scanned.intersection(ocr.FIGURE.findall(evidence[number]))
        for figure in dict.fromkeys(ocr.FIGURE.findall(line))
    )
