from collections.abc import Callable, Iterator

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source
from ncls_cli.corpus.importers import plain, stories, tagged
from ncls_cli.corpus.importers.reading import Entry, Files
from ncls_cli.corpus.importers.reshaping import Reshaper
from ncls_cli.corpus.importers.table import Table
from ncls_cli.lines import STDIN
from ncls_cli.records import write_records

_FORMATS = ("ncls", "lcsts", "story", "msmo", "csv", "json", "jsonl", "text", "parallel")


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
    "import", epilog=shared.example("ncls import --format text --unwrap examples/README.md")
)
@shared.input_options
@click.option("--format", "layout", type=click.Choice(_FORMATS), required=True)
@shared.encoding_option
@click.option(
    "--map",
    "renames",
    type=_rename,
    multiple=True,
    metavar="NEW=OLD",
    help="Rename a field; repeatable.",
)
@click.option("--group-by", metavar="F", help="Gather neighbours that agree in F into one record.")
@click.option(
    "--unwrap", is_flag=True, help="Join hard-wrapped lines. A blank one ends a paragraph."
)
@click.option(
    "--delimiter", type=_delimiter, metavar="C", help="csv.  [default: found from the header]"
)
@click.option("--no-quotes", is_flag=True, help="csv: quotation marks are only text.")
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
    group_by: str | None,
    unwrap: bool,
    delimiter: str | None,
    no_quotes: bool,
    lcsts: str | None,
    min_label: int | None,
    urls: str | None,
) -> None:
    """Turn a corpus in another format into records.

    \b
    ncls      En2ZhSum and Zh2EnSum
    lcsts     LCSTS
    story     CNN/DailyMail .story files, or folders of them
    msmo      MSMO articles, or folders of them
    csv       CSV or TSV, with a header
    json      a JSON array of objects
    jsonl     records whose fields or encoding need changing
    text      a document a file, or folders of .txt files
    parallel  line-aligned files: document, target, target_2, ...
    """
    shared.only_with(layout == "csv", "--format csv", "--delimiter", "--no-quotes")
    shared.only_with(layout == "ncls", "--format ncls", "--lcsts")
    shared.only_with(layout == "lcsts", "--format lcsts", "--min-label")
    shared.only_with(layout in ("story", "msmo"), "--format story or msmo", "--urls")
    if len(dict(renames)) < len(renames):
        raise click.UsageError("--map gives two fields the same name")
    inputs = Files(input_source(files, skip_invalid).paths or [STDIN], encoding)
    readers: dict[str, Callable[[], Iterator[Entry]]] = {
        "ncls": lambda: tagged.read_ncls(inputs, lcsts),
        "lcsts": lambda: tagged.read_lcsts(inputs, min_label),
        "story": lambda: stories.read_stories(inputs, "story", urls),
        "msmo": lambda: stories.read_stories(inputs, "msmo", urls),
        "csv": lambda: Table([old for _, old in renames], delimiter, not no_quotes).read(inputs),
        "json": lambda: plain.read_json(inputs),
        "jsonl": lambda: plain.read_jsonl(inputs),
        "text": lambda: plain.read_text(inputs),
        "parallel": lambda: plain.read_parallel(inputs),
    }
    reshaper = Reshaper(dict(renames), unwrap, group_by, skip_invalid)
    for record in reshaper.records(readers[layout]()):
        write_records([record])
