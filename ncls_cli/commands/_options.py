"""Options that several commands share, and the loop that every text filter runs."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click

from ncls_cli.commands._console import clear_progress_bar, progress_bar
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, Source, Text, TextPrinter, write_records

F = TypeVar("F", bound=Callable[..., Any])

INPUT_FILE = click.Path(allow_dash=True)  # one that cannot be read is bad input, not a wrong flag
POSITIVE = click.IntRange(min=1)


class _Share(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        share = super().convert(value, param, ctx)
        return self.fail("nan is not a number", param, ctx) if math.isnan(share) else share


SHARE = _Share(0, 1)


def example(line: str) -> str:
    """An epilog that click does not wrap, so that it can be pasted."""
    return f"\b\nExample:\n  {line}"


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


input_options = _together(
    click.argument("files", nargs=-1, type=INPUT_FILE),
    click.option("--skip-invalid", is_flag=True, help="Warn of a bad record, and go on."),
)

pipe_options = _together(
    click.option(
        "--field",
        metavar="F",
        help="Field to read.  [default: output if the first record has it, else document]",
    ),
    click.option("--to", metavar="F", default="output", show_default=True, help="Field to write."),
    click.option("--text", "as_text", is_flag=True, help="Print only the text, for people."),
)

language_option = click.option(
    "--lang",
    "language",
    metavar="CODE",
    help="zh for Chinese; any other is split at spaces.  [default: by script]",
)

seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=1,
    show_default=True,
    help="The same seed gives the same draw.",
)

hardware_options = _together(
    click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."),
    click.option(
        "--precision",
        type=click.Choice(["auto", "fp32", "bf16"]),
        default="auto",
        show_default=True,
        help="auto is bf16 where the hardware has it.",
    ),
)

search_options = _together(
    click.option("--beam", type=POSITIVE, help="Beam width; 1 is greedy.  [default: 4]"),
    click.option("--min-length", type=int, help="Fewest tokens in an output."),
    click.option("--max-length", type=int, help="Most tokens in an output."),
    click.option("--length-penalty", type=float, help="GNMT's alpha; higher favours length."),
    click.option("--no-repeat-ngram", type=int, metavar="N", help="Repeat no N tokens; 0 allows."),
)


def input_source(files: Sequence[str], skip_invalid: bool) -> Source:
    if not files and sys.stdin.isatty():
        raise click.UsageError("give a FILE of records, or pipe them in")
    return Source(files, skip_invalid)


def write_results(windows: Iterable[list[Record]], pipe: Pipe, as_text: bool) -> None:
    """Write each window as soon as it is ready."""
    printer = TextPrinter()
    count = 0
    with progress_bar() as show:
        for records in windows:
            clear_progress_bar()
            if as_text:
                printer.write(record[pipe.to] for record in records)
            else:
                write_records(records)
            count += len(records)
            show(f"{count:,} records", None)


def run_filter(source: Source, pipe: Pipe, as_text: bool, change: Callable[[Text], Text]) -> None:
    """Apply `change` to each record's text, by the pipe rule."""
    windows = source.windows(lambda record: pipe.write(record, change(pipe.read(record))))
    write_results(windows, pipe, as_text)
