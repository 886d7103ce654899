"""Options that several commands share."""

import codecs
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from ncls_cli.backends.settings import PRECISIONS, Connection
from ncls_cli.text.languages import warn_if_unknown

T = TypeVar("T")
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
    name = codecs.lookup(name).name
    return (
        "gb18030" if name in ("gbk", "gb2312") else name
    )  # it holds both, and is what people mean


def _request_field(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    try:
        if key and equals:
            json.dumps(parsed := json.loads(value), allow_nan=False)
            return key, parsed
    except (ValueError, RecursionError):
        pass
    raise ValueError("""give KEY=JSON, such as temperature=0 or 'reasoning_effort="none"'""")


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


def _language(spelling: str) -> str:
    warn_if_unknown(spelling)
    return spelling


def language(*names: str, help: str) -> Callable[[F], F]:
    return click.option(*names, type=_language, metavar="LANG", help=help)


language_option = language(
    "--lang", "language", help="A code or a name, such as zh or German.  [default: by script]"
)
source_language_option = language(
    "--source-lang", "--lang", help="The input's language.  [default: identified]"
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
hardware_options = _hardware_options(PRECISIONS, " int8 is for a CPU, and saves memory.")


search_options = together(
    click.option(
        "--beam", type=POSITIVE, help="Beam width; 1 is greedy.  [default: the model's, or 4]"
    ),
    click.option("--min-length", type=int, help="Fewest tokens in an output."),
    click.option("--max-length", type=int, help="Most tokens in an output."),
    click.option("--length-penalty", type=float, help="Higher favours longer outputs."),
    click.option("--no-repeat-ngram", type=int, metavar="N", help="Repeat no N tokens; 0 allows."),
    click.option("--batch-size", type=POSITIVE, help="Inputs searched at once."),
)

listing_options = together(
    click.option("--nbest", type=POSITIVE, help="Also list this many hypotheses in nbest."),
    click.option("--cost", is_flag=True, help="Count the hypotheses generated, in search_cost."),
)

glossary_option = click.option(
    "--glossary",
    type=INPUT_FILE,
    metavar="FILE",
    help="Terms to render as given: CSV or TSV, with language codes as its header.",
)

check_option = click.option("--check", is_flag=True, help="Add warnings, as ncls check does.")

connection_options = together(
    click.option(
        "--cache",
        type=OUTPUT_FILE,
        help="An SQLite file that keeps each result, so that none is made or paid for twice.",
    ),
    click.option(
        "--request",
        type=_request_field,
        multiple=True,
        metavar="KEY=JSON",
        callback=lambda _context, _option, fields: dict(fields),
        help="Add a field to each request, such as temperature=0; repeatable.",
    ),
    click.option("--base-url", metavar="URL", help="Where the service is."),
    click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        default=Connection.jobs,
        show_default=True,
        help="Requests at once.",
    ),
    click.option(
        "--retries",
        type=click.IntRange(0, 100),
        default=Connection.retries,
        show_default=True,
        help="Further tries of a failed request.",
    ),
    click.option(
        "--timeout",
        type=_Number(0, 86_400, min_open=True),
        help="Seconds that a whole request may take.  [default: 60, and no limit for cmd:]",
    ),
)

service_options = together(
    click.option(
        "--prompt",
        help="An LLM's instruction, or a task prefix. {source} and {target} name the languages.",
    ),
    connection_options,
)

translation_options = together(
    source_language_option,
    language("--target-lang", help="The other language.  [default: zh for English, else en]"),
    glossary_option,
    service_options,
    search_options,
    hardware_options,
)


def only_with(met: object, needs: str, *flags: str) -> None:
    """Refuse a flag that would do nothing."""
    for flag in () if met else given_flags(*flags):
        raise click.UsageError(f"{flag} goes with {needs}")


def given_flags(*flags: str) -> list[str]:
    context = click.get_current_context()
    return [
        option.opts[-1]
        for option in context.command.params
        if option.opts[-1] in flags
        and context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
    ]


def from_flags(cls: type[T], **others: Any) -> T:
    """A dataclass, from those of the command's flags that are named as its fields are."""
    flags = click.get_current_context().params
    names = (field.name for field in fields(cls))  # type: ignore[arg-type]
    return cls(**{name: flags[name] for name in names if name in flags} | others)
