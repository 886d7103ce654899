from typing import Any

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source
from ncls_cli.corpus.importers import FORMATS
from ncls_cli.corpus.importers.reading import Files
from ncls_cli.corpus.importers.reshaping import Reshaper
from ncls_cli.lines import STDIN
from ncls_cli.records import write_records

_HELP = "Turn files in another format into records.\n\n\b\n" + "\n".join(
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
@click.option("--format", "layout", type=click.Choice(list(FORMATS)), required=True)
@shared.encoding_option
@click.option(
    "--map",
    "renames",
    type=_rename,
    multiple=True,
    metavar="NEW=OLD",
    help="Rename a field; repeatable.",
)
@shared.language("--source-lang", help="Put this in each record, as its document's language.")
@shared.language("--target-lang", help="And this, as its target's.")
@click.option("--group-by", metavar="F", help="Gather neighbours that agree in F into one record.")
@click.option(
    "--unwrap", is_flag=True, help="Join hard-wrapped lines. A blank one ends a paragraph."
)
@click.option(
    "--delimiter", type=_delimiter, metavar="C", help="csv.  [default: found from the header]"
)
@click.option("--no-quotes", is_flag=True, help="csv: quotation marks are only text.")
@click.option("--sheet", metavar="NAME", help="xlsx.  [default: the one that was open]")
@click.option(
    "--lcsts", type=shared.INPUT_FILE, metavar="FILE", help="ncls: PART_I.txt, for Zh2EnSum."
)
@click.option(
    "--min-label", type=click.IntRange(1, 5), help="lcsts: keep records scored this or more."
)
@click.option(
    "--urls", type=shared.INPUT_FILE, metavar="FILE", help="story, msmo: the URLs of one split."
)
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    layout: str,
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
        shared.only_with(layout in takers, f"--format {' or '.join(takers)}", flag)
    if len(dict(renames)) < len(renames):
        raise click.UsageError("--map gives two fields the same name")
    inputs = Files(input_source(files, skip_invalid).paths or [STDIN], encoding)
    entries = FORMATS[layout].read(inputs, **options, wanted=[old for _, old in renames])
    named = {"source_lang": source_lang, "target_lang": target_lang}
    languages = {name: language for name, language in named.items() if language}
    reshaper = Reshaper(dict(renames), unwrap, group_by, skip_invalid, languages)
    for record in reshaper.records(entries):
        write_records([record])
