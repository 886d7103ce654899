import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source
from ncls_cli.records import Source, write_records


@click.command(
    "split-pairs",
    epilog=shared.example("ncls split-pairs --len 8 --source-field summary < examples/en2zh.jsonl"),
)
@shared.input_options
@click.option(
    "--len",
    "length",
    type=shared.POSITIVE,
    default=30,
    show_default=True,
    help="Maximum length of each side of a pair, in words. Each punctuation mark counts as a word.",
)
@click.option(
    "--train",
    multiple=True,
    type=shared.INPUT_FILE,
    help="Short pairs from which to learn word translations.  [default: the input itself]",
)
@click.option(
    "--source-field",
    metavar="FIELD",
    default="document",
    show_default=True,
    help="Field that holds the source text.",
)
@click.option(
    "--target-field",
    metavar="FIELD",
    default="target",
    show_default=True,
    help="Field that holds its translation.",
)
@shared.source_language_option
@shared.language(
    "--target-lang", help="Language of the translation.  [default: detected from the script]"
)
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    length: int,
    train: tuple[str, ...],
    source_field: str,
    target_field: str,
    source_lang: str | None,
    target_lang: str | None,
) -> None:
    """Split long translation pairs into short ones, at the points where the two sides align best.

    Each piece becomes a record, numbered in the "part" field.
    """
    from ncls_cli.corpus.pair_splitting import PairSplitter

    if source_field == target_field:
        raise click.UsageError("--source-field and --target-field must differ")
    source = input_source(files, skip_invalid)
    splitter = PairSplitter(source_field, target_field, length, source_lang, target_lang)
    for records in splitter.split(source, Source(train, skip_invalid) if train else None):
        write_records(records)
