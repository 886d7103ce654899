"""Options that several commands share, and the loop that every text filter runs."""

import codecs
import functools
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from ncls_cli.backends.cache import Cache
from ncls_cli.backends.request import PRECISIONS, Request
from ncls_cli.commands._console import clear_progress_bar, progress_bar
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, Source, Text, TextPrinter, write_records
from ncls_cli.search.options import SearchOptions

F = TypeVar("F", bound=Callable[..., Any])

INPUT_FILE = click.Path(allow_dash=True)  # one that cannot be read is bad input, not a wrong flag
INPUT_FILES: dict[str, Any] = {"multiple": True, "type": INPUT_FILE, "metavar": "FILE"}
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(min=1)


class _Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("nan is not a number", param, ctx) if math.isnan(number) else number


SHARE = _Number(0, 1)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f'there is no encoding "{name}"') from None
    return codecs.lookup(name).name


def example(line: str) -> str:
    """An epilog that click does not wrap, so that it can be pasted."""
    return f"\b\nExample:\n  {line}"


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


input_options = together(
    click.argument("files", nargs=-1, type=INPUT_FILE),
    click.option("--skip-invalid", is_flag=True, help="Warn of a bad record, and go on."),
)

encoding_option = click.option(
    "--encoding",
    type=_encoding,
    default="utf-8",
    metavar="NAME",
    help="Such as gbk.  [default: utf-8]",
)

output_options = together(
    click.option("--to", metavar="F", default="output", show_default=True, help="Field to write."),
    click.option("--text", "as_text", is_flag=True, help="Print only the text, for people."),
)

pipe_options = together(
    click.option(
        "--field",
        metavar="F",
        help="Field to read.  [default: output if the first record has it, else document]",
    ),
    output_options,
)

reference_option = click.option(
    "--reference",
    "references",
    metavar="F",
    multiple=True,
    default=["target"],
    show_default=True,
    help="Field to score against; repeat it for several references.",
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


def _hardware_options(precisions: Sequence[str], more_help: str = "") -> Callable[[F], F]:
    return together(
        click.option(
            "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."
        ),
        click.option(
            "--precision",
            type=click.Choice(precisions),
            default="auto",
            show_default=True,
            help=f"auto is bf16 where the hardware has it.{more_help}",
        ),
    )


training_hardware_options = _hardware_options(["auto", "fp32", "bf16"])
hardware_options = _hardware_options(PRECISIONS, " int8 is the fastest on a CPU.")


def _gather_search(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        search = SearchOptions(
            **{each.name: values.pop(each.name) for each in fields(SearchOptions)}
        )
        command(search=search, **values)

    return gathered


search_options = together(
    click.option(
        "--beam", type=POSITIVE, help="Beam width; 1 is greedy.  [default: the model's, or 4]"
    ),
    click.option("--min-length", type=int, help="Fewest tokens in an output."),
    click.option("--max-length", type=int, help="Most tokens in an output."),
    click.option("--length-penalty", type=float, help="Higher favours longer outputs."),
    click.option("--no-repeat-ngram", type=int, metavar="N", help="Repeat no N tokens; 0 allows."),
    click.option("--batch-size", type=POSITIVE, help="Inputs searched at once."),
    _gather_search,
)

listing_options = together(
    click.option("--nbest", type=POSITIVE, help="Also list this many hypotheses in nbest."),
    click.option("--cost", is_flag=True, help="Count the hypotheses generated, in search_cost."),
)

translation_options = together(
    click.option("--source-lang", "--lang", help="The input's language.  [default: by script]"),
    click.option("--target-lang", help="The other language.  [default: zh for English, else en]"),
    click.option(
        "--cache",
        type=OUTPUT_FILE,
        help="An SQLite file that keeps each translation, so that none is made twice.",
    ),
    click.option(
        "--prompt",
        help="An LLM's instruction, or a task prefix. {source} and {target} name the languages.",
    ),
    click.option("--base-url", metavar="URL", help="Where the service is."),
    click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        default=Request.jobs,
        show_default=True,
        help="Requests at once.",
    ),
    click.option(
        "--retries",
        type=click.IntRange(0, 100),
        default=Request.retries,
        show_default=True,
        help="Further tries of a failed request.",
    ),
    click.option(
        "--timeout",
        type=_Number(0, 86_400, min_open=True),
        help="Seconds to wait for a reply.  [default: 60, and no limit for cmd:]",
    ),
    search_options,
    hardware_options,
)


def open_cache(path: Path | None) -> Cache | None:
    """It is closed when the command ends."""
    return click.get_current_context().with_resource(closing(Cache(path))) if path else None


def input_source(files: Sequence[str], skip_invalid: bool) -> Source:
    if not files and sys.stdin.isatty():
        raise click.UsageError("give a FILE of records, or pipe them in")
    return Source(files, skip_invalid)


def write_results(windows: Iterable[Iterable[Record]], pipe: Pipe, as_text: bool) -> None:
    """Write each window as soon as it is ready, and as much as there is of one that fails."""
    printer = TextPrinter()
    count = 0
    with progress_bar() as show:
        for window in windows:
            records: list[Record] = []
            try:
                records.extend(window)
            finally:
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
