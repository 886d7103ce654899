"""From a command's input to its output: the loop that every filter runs."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import click

from ncls_cli.commands._console import clear_progress_bar, progress_bar
from ncls_cli.commands._options import INPUT_FILE, OUTPUT_FILE
from ncls_cli.errors import NclsError
from ncls_cli.files import is_stdout
from ncls_cli.jsonl import Record
from ncls_cli.lines import STDIN, display_name
from ncls_cli.records import Pipe, Source, Text, TextPrinter, write_records

_LOOK_AHEAD_BATCHES = 16
_USUAL_BATCH = 64


def input_source(files: Sequence[str], skip_invalid: bool) -> Source:
    if STDIN in (files or [STDIN]) and sys.stdin is None:
        raise NclsError("stdin is closed; give a JSONL file, or pipe records to stdin")
    if not files and sys.stdin.isatty():
        raise click.UsageError("there is no input; give a JSONL file, or pipe records to stdin")
    _refuse_overlaps(files or [STDIN])
    return Source(files, skip_invalid)


def _refuse_overlaps(files: Sequence[str]) -> None:
    """No file may be both read and written, or written twice, by any of its names."""
    context = click.get_current_context()
    inputs, outputs = list(files), dict[str, Path]()
    for option in context.command.params:
        value = context.params.get(option.name or "")
        if value and option.type is INPUT_FILE:
            inputs += [value] if isinstance(value, str) else value
        elif value and option.type is OUTPUT_FILE:
            outputs[option.opts[-1]] = Path(value)
    read = {name: Path("/dev/stdin" if name == STDIN else name) for name in inputs}
    for name, path in read.items():
        if is_stdout(path):
            raise click.UsageError(
                f"stdout is also the input {display_name(name)}; redirect it to another file"
            )
    for place, (flag, path) in enumerate(outputs.items()):
        if is_stdout(path):
            raise click.UsageError(
                f"stdout is also the file given to {flag}; use two different files"
            )
        if any(_is_same_file(path, each) for each in read.values()):
            raise click.UsageError(
                f"{flag} would overwrite {path}, which is an input; choose another file"
            )
        for other, earlier in list(outputs.items())[:place]:
            if _is_same_file(path, earlier) or (
                not path.exists() and path.resolve() == earlier.resolve()
            ):
                raise click.UsageError(
                    f"{other} and {flag} name the same file; use two different files"
                )


def _is_same_file(one: Path, other: Path) -> bool:
    return one.is_file() and other.exists() and one.samefile(other)


def look_ahead(batch_size: int | None) -> int:
    """How many records to read for a model at once, so that it can batch them by length."""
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
