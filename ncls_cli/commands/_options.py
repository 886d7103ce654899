"""Options that several commands share."""

import math
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from ncls_cli.errors import BadSetting
from ncls_cli.inputs import encoding_named
from ncls_cli.text.extraction import DEFAULT_SENTENCES
from ncls_cli.text.languages import warn_if_unknown

Decorator = Callable[[Any], Any]
F = TypeVar("F", bound=Callable[..., Any])

INPUT_FILE = click.Path(allow_dash=True)  # one that cannot be read is bad input, not a wrong flag
INPUT_FILES: dict[str, Any] = {"multiple": True, "type": INPUT_FILE, "metavar": "FILE"}
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(min=1)


class Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("nan is not a number", param, ctx) if math.isnan(number) else number


SHARE = Number(0, 1)


def _encoding(name: str) -> str:
    try:
        return encoding_named(name)
    except BadSetting as error:
        raise ValueError(str(error)) from None


def example(line: str) -> str:
    """An epilog that click does not wrap, so that it can be pasted."""
    return f"\b\nExample:\n  {line}"


def together(*decorators: Decorator) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def group(parameter: str, kind: Callable[..., object], *options: Decorator) -> Decorator:
    """Options that reach a command as one `parameter`: `kind`, called with them by their names."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def with_group(**values: Any) -> None:
            grouped = kind(**{name: values.pop(name) for name in names})
            function(**values, **{parameter: grouped})

        sample = click.command()(together(*options)(lambda: None))
        names = [option.name for option in sample.params if option.name]
        return together(*options)(with_group)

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


def only_with(met: object, needs: str, *flags: str) -> None:
    """Refuse a flag that would do nothing."""
    if not met and (given := given_flags(*flags)):
        raise click.UsageError(f"{given[0]} can only be used with {needs}")


def not_with(present: object, other: str, *flags: str) -> None:
    """Refuse a flag that `other` rules out."""
    if present and (given := given_flags(*flags)):
        raise click.UsageError(f"{given[0]} cannot be used with {other}")


def given_flags(*flags: str) -> list[str]:
    context = click.get_current_context()
    return [
        option.opts[-1]
        for option in context.command.params
        if option.opts[-1] in flags
        and context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
    ]
