import logging

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source
from ncls_cli.records import get_text, write_records
from ncls_cli.text.vocabulary import UNITS, Unit
from ncls_cli.text.vocabulary_builder import MIN_SIZE, build_vocabulary

log = logging.getLogger(__name__)


@click.command(
    "vocab",
    epilog=shared.example(
        "ncls vocab --unit char --size 18000 --field target < examples/en2zh.jsonl > zh.vocab.jsonl"
    ),
)
@shared.input_options
@click.option(
    "--unit",
    type=click.Choice(UNITS),
    default="subword",
    show_default=True,
    help="Characters, words (jieba for Chinese) or BPE subwords (SentencePiece).",
)
@click.option(
    "--size",
    type=click.IntRange(MIN_SIZE, 10_000_000),
    default=32_000,
    show_default=True,
    help="Maximum number of tokens, including the special ones.",
)
@click.option(
    "--field",
    "fields",
    metavar="FIELD",
    multiple=True,
    default=["document"],
    show_default=True,
    help="Field to learn from. Repeat it for a joint vocabulary.",
)
@click.option(
    "--lowercase",
    is_flag=True,
    help="Lower-case the text, both now and whenever the vocabulary is used.",
)
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    unit: Unit,
    size: int,
    fields: tuple[str, ...],
    lowercase: bool,
) -> None:
    """Build a vocabulary, as one self-contained JSONL file on stdout."""
    source = input_source(files, skip_invalid)
    rows = source.read(lambda record: [get_text(record, field) for field in fields])
    texts = (text for row in rows for text in row)
    vocabulary, coverage = build_vocabulary(texts, unit, size, lowercase)
    write_records(vocabulary.to_records())
    counted = "words" if unit == "word" else "characters"
    log.info(
        "%d tokens; coverage %.2f%% of the %s in the text", len(vocabulary), 100 * coverage, counted
    )
