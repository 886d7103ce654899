import click

from ncls_cli.commands import _options as shared
from ncls_cli.records import Source, write_records


@click.command(
    "split-pairs",
    epilog=shared.example("ncls split-pairs --len 8 --field summary < examples/en2zh.jsonl"),
)
@shared.input_options
@click.option(
    "--len",
    "length",
    type=shared.POSITIVE,
    default=30,
    show_default=True,
    help="The most words on either side of a pair, with punctuation.",
)
@click.option(
    "--train",
    multiple=True,
    type=shared.INPUT_FILE,
    help="Short pairs to learn the words from.  [default: the input itself]",
)
@click.option("--field", metavar="F", default="document", show_default=True, help="One side.")
@click.option("--target-field", metavar="F", default="target", show_default=True, help="The other.")
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    length: int,
    train: tuple[str, ...],
    field: str,
    target_field: str,
) -> None:
    """Split long translation pairs into short ones, where their halves correspond best.

    Each piece is a record, with its number in part.
    """
    from ncls_cli.corpus.pair_splitting import PairSplitter

    if field == target_field:
        raise click.UsageError("--field and --target-field must differ")
    source = shared.input_source(files, skip_invalid)
    splitter = PairSplitter(field, target_field, length)
    for records in splitter.split(source, Source(train, skip_invalid) if train else None):
        write_records(records)
