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

from ncls_cli.backends.names import is_endpoint
from ncls_cli.backends.settings import PRECISIONS, Connection
from ncls_cli.model.config import CHECKPOINTS
from ncls_cli.text.extraction import DEFAULT_SENTENCES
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
    # GB18030 is a superset of both, and files that are said to be GBK often need it.
    return "gb18030" if name in ("gbk", "gb2312") else name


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
    click.option(
        "--skip-invalid", is_flag=True, help="Skip bad records with a warning, instead of stopping."
    ),
)

encoding_option = click.option(
    "--encoding",
    type=_encoding,
    default="utf-8",
    metavar="NAME",
    help="Character encoding of the input, such as gbk.  [default: utf-8]",
)

output_options = together(
    click.option(
        "--to",
        metavar="FIELD",
        default="output",
        show_default=True,
        help="Field to write the result to.",
    ),
    click.option(
        "--text",
        "as_text",
        is_flag=True,
        help="Print only the resulting text, instead of JSON records.",
    ),
)

pipe_options = together(
    click.option(
        "--field",
        metavar="FIELD",
        help="Field to read.  [default: output if the first record has it, else document]",
    ),
    output_options,
)

reference_option = click.option(
    "--reference",
    "references",
    metavar="FIELD",
    multiple=True,
    default=["target"],
    show_default=True,
    help="Field that holds the reference. Repeat it for several references.",
)


def _language(spelling: str) -> str:
    warn_if_unknown(spelling)
    return spelling


def language(*names: str, help: str) -> Callable[[F], F]:
    return click.option(*names, type=_language, metavar="LANG", help=help)


language_option = language(
    "--lang",
    "language",
    help="Language of the text, as a code or a name, such as zh or German.  "
    "[default: detected from the script]",
)
source_language_option = language(
    "--source-lang", "--lang", help="Language of the input, such as en or zh.  [default: detected]"
)

seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=1,
    show_default=True,
    help="Random seed. The same seed gives the same result.",
)


def _hardware_options(precisions: Sequence[str], more_help: str = "") -> Callable[[F], F]:
    return together(
        click.option(
            "--device",
            default="auto",
            show_default=True,
            help="Where to run: auto (a GPU if there is one), cpu, cuda or cuda:N.",
        ),
        click.option(
            "--precision",
            type=click.Choice(precisions),
            default="auto",
            show_default=True,
            help="Number format. auto uses bf16 if the hardware supports it, else "
            f"fp32.{more_help}",
        ),
    )


training_hardware_options = _hardware_options(["auto", "fp32", "bf16"])
hardware_options = _hardware_options(PRECISIONS, " int8 is the fastest, and runs only on a CPU.")
summarizing_hardware_options = _hardware_options(
    PRECISIONS, " On a CPU with VNNI or AMX (see ncls --kernels), it uses int8."
)


batch_size_option = click.option(
    "--batch-size", type=POSITIVE, help="Number of inputs per batch.  [default: automatic]"
)
task_option = click.option(
    "--task",
    help="cls (summarize into another language), ms (summarize in the same language), mt "
    "(translate), or the name of a task.  [default: the first of these that the model has]",
)
checkpoint_option = click.option(
    "--checkpoint",
    type=click.Choice(CHECKPOINTS),
    help="Use this checkpoint of a model from ncls train.  [default: the one that training chose]",
)
length_options = together(
    click.option(
        "-n",
        "--sentences",
        type=POSITIVE,
        help="Maximum number of sentences.  "
        f"[default: {DEFAULT_SENTENCES}, unless --max-length is given]",
    ),
    click.option(
        "--max-length", type=POSITIVE, help="Maximum length, in words or Chinese characters."
    ),
)

search_options = together(
    click.option(
        "--beam", type=POSITIVE, help="Beam size. 1 is greedy search.  [default: the model's, or 4]"
    ),
    click.option("--min-length", type=int, help="Minimum output length, in tokens."),
    click.option("--max-length", type=int, help="Maximum output length, in tokens."),
    click.option("--length-penalty", type=float, help="Higher values favour longer outputs."),
    click.option(
        "--no-repeat-ngram",
        type=int,
        metavar="N",
        help="Never repeat a sequence of N tokens. 0 allows repeats.",
    ),
    batch_size_option,
)

listing_options = together(
    click.option(
        "--nbest", type=POSITIVE, help='Also write this many best hypotheses to the "nbest" field.'
    ),
    click.option(
        "--cost",
        is_flag=True,
        help='Write the number of hypotheses generated to the "search_cost" field.',
    ),
)

glossary_option = click.option(
    "--glossary",
    type=INPUT_FILE,
    metavar="FILE",
    help="Required translations of terms: a CSV or TSV file whose header is language codes, such "
    "as en,zh.",
)

check_option = click.option(
    "--check",
    is_flag=True,
    help='Check each output as ncls check does, and add a "warnings" field.',
)

connection_options = together(
    click.option(
        "--cache",
        type=OUTPUT_FILE,
        help="Cache results in this SQLite file, so that a rerun does not compute or pay for them "
        "again.",
    ),
    click.option(
        "--request",
        type=_request_field,
        multiple=True,
        metavar="KEY=JSON",
        callback=lambda _context, _option, fields: dict(fields),
        help="Add a field to each API request, such as temperature=0. Can be repeated.",
    ),
    click.option(
        "--base-url",
        metavar="URL",
        help="URL of the API, such as http://localhost:8000/v1 for a local server.",
    ),
    click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        default=Connection.jobs,
        show_default=True,
        help="Number of API requests to run in parallel.",
    ),
    click.option(
        "--retries",
        type=click.IntRange(0, 100),
        default=Connection.retries,
        show_default=True,
        help="How many times to retry a failed API request.",
    ),
    click.option(
        "--timeout",
        type=_Number(0, 86_400, min_open=True),
        help="Time limit for each request, in seconds.  [default: 60, and no limit for cmd:]",
    ),
)

service_options = together(
    click.option(
        "--prompt",
        help="Instruction for an LLM, or task prefix for a model such as T5. {source} and {target} "
        "are replaced by the names of the languages.",
    ),
    connection_options,
)

translation_options = together(
    source_language_option,
    language(
        "--target-lang",
        help="Language to translate into.  [default: zh for English input, else en]",
    ),
    glossary_option,
    service_options,
    search_options,
    hardware_options,
)


def only_with(met: object, needs: str, *flags: str) -> None:
    """Refuse a flag that would do nothing."""
    for flag in () if met else given_flags(*flags):
        raise click.UsageError(f"{flag} can only be used with {needs}")


def not_with(present: object, other: str, *flags: str) -> None:
    """Refuse a flag that `other` rules out."""
    for flag in given_flags(*flags) if present else ():
        raise click.UsageError(f"{flag} cannot be used with {other}")


def check_base_url(*models: str | None) -> None:
    """If two services shared one address, one of them would be sent the other's API key."""
    services = {name.partition(":")[0] for name in models if name and is_endpoint(name)}
    only_with(len(services) == 1, "one service, either google or openai:MODEL", "--base-url")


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
