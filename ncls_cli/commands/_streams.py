"""From a command's input to its output: the loop that every filter runs."""

import sys
from collections.abc import Callable, Iterable, Sequence

import click

from ncls_cli.commands._console import clear_progress_bar, progress_bar
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, Source, Text, TextPrinter, write_records

_LOOK_AHEAD_BATCHES = 16
_USUAL_BATCH = 64


def input_source(files: Sequence[str], skip_invalid: bool) -> Source:
    if not files and sys.stdin.isatty():
        raise click.UsageError("give a FILE of records, or pipe them in")
    return Source(files, skip_invalid)


def look_ahead(batch_size: int | None) -> int:
    """How many records to read for a model at once, so that it can batch like lengths together."""
    return _LOOK_AHEAD_BATCHES * (batch_size or _USUAL_BATCH)


def write_results(windows: Iterable[Iterable[Record]], only_text: str | None = None) -> None:
    """Write each window as soon as it is ready, and as much as there is of one that fails.

    `only_text` names a field to print in place of the records.
    """
    printer = TextPrinter()
    count = 0
    with progress_bar() as show:
        for window in windows:
            records: list[Record] = []
            try:
                records.extend(window)
            finally:
                clear_progress_bar()
                if only_text is None:
                    write_records(records)
                else:
                    printer.write(record[only_text] for record in records)
            count += len(records)
            show(f"{count:,} records", None)


def run_filter(source: Source, pipe: Pipe, as_text: bool, change: Callable[[Text], Text]) -> None:
    """Apply `change` to each record's text, by the pipe rule."""
    windows = source.windows(lambda record: pipe.write(record, change(pipe.read(record))))
    write_results(windows, pipe.to if as_text else None)
