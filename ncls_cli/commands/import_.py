from typing import Any

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source
from ncls_cli.corpus.importers import FORMATS
from ncls_cli.corpus.importers.reshaping import Reshaper
from ncls_cli.inputs import Files
from ncls_cli.lines import STDIN
from ncls_cli.records import write_records

_HELP = "Convert files to JSONL records. --format is one of these:\n\n\b\n" + "\n".join(
    f"{name:10}{each.help}" for name, each in FORMATS.items()
)


def _rename(text: str) -> tuple[str, str]:
    new, _, old = map(str.strip, text.partition("="))
    if not (new and old):
        raise ValueError("give NEW=OLD, such as document=article")
    return new, old


def _delimiter(text: str) -> str:
    character = "\t" if text in ("tab", "\\t") else text
    if len(character) != 1 or character in '"\r\n ':
        raise ValueError("give one character, or tab")
    return character


@click.command(
    "import",
    help=_HELP,
    epilog=shared.example("ncls import --format text --unwrap examples/README.md"),
)
@shared.input_options
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(FORMATS)),
    metavar="FORMAT",
    required=True,
    help="Format of the input, from the list above.",
)
@shared.encoding_option
@click.option(
    "--map",
    "renames",
    type=_rename,
    multiple=True,
    metavar="NEW=OLD",
    help="Rename the field OLD to NEW, as in document=Body. Can be repeated.",
)
@shared.language("--source-lang", help="Record this as the language of every document.")
@shared.language("--target-lang", help="Record this as the language of every target.")
@click.option(
    "--group-by",
    metavar="FIELD",
    help="Merge consecutive records that have the same value in this field.",
)
@click.option(
    "--unwrap", is_flag=True, help="Join hard-wrapped lines. A blank line ends a paragraph."
)
@click.option(
    "--delimiter",
    type=_delimiter,
    metavar="CHAR",
    help="For csv: the column separator, such as ';' or tab.  [default: detected]",
)
@click.option("--no-quotes", is_flag=True, help="For csv: treat quotation marks as ordinary text.")
@click.option(
    "--sheet", metavar="NAME", help="For xlsx: the sheet to read.  [default: the active sheet]"
)
@click.option(
    "--lcsts",
    type=shared.INPUT_FILE,
    metavar="FILE",
    help="For ncls: LCSTS's PART_I.txt, which holds the Chinese text of Zh2EnSum.",
)
@click.option(
    "--min-label",
    type=click.IntRange(1, 5),
    help="For lcsts: keep only records with at least this human score.",
)
@click.option(
    "--urls",
    type=shared.INPUT_FILE,
    metavar="FILE",
    help="For story and msmo: import only the articles whose URLs are in this file.",
)
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    kind: str,
    encoding: str,
    renames: tuple[tuple[str, str], ...],
    source_lang: str | None,
    target_lang: str | None,
    group_by: str | None,
    unwrap: bool,
    **options: Any,
) -> None:
    for option in options:
        takers = [name for name, each in FORMATS.items() if option in each.options]
        flag = f"--{option.replace('_', '-')}"
        shared.only_with(kind in takers, f"--format {' or '.join(takers)}", flag)
    if len(dict(renames)) < len(renames):
        raise click.UsageError("--map gives two fields the same name")
    inputs = Files(input_source(files, skip_invalid).paths or [STDIN], encoding)
    entries = FORMATS[kind].read(inputs, **options, kind=kind, wanted=[old for _, old in renames])
    languages = {"source_lang": source_lang, "target_lang": target_lang}
    reshaper = Reshaper(dict(renames), unwrap, group_by, skip_invalid, languages)
    for record in reshaper.records(entries):
        write_records([record])
