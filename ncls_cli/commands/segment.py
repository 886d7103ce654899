import click

from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source, run_filter
from ncls_cli.records import Pipe, Text, join_segments
from ncls_cli.text.criteria import CRITERIA, LENGTH_CRITERIA, Criterion, segment
from ncls_cli.text.units import make_spacer
from ncls_cli.text.vocabulary import UNITS, Unit


@click.command(
    "segment",
    epilog=shared.example("ncls segment --criterion punct-len --len 30 < examples/en2zh.jsonl"),
)
@shared.input_options
@click.option(
    "--criterion",
    type=click.Choice(CRITERIA),
    help="Where to split, from the list above.  [default: sentence]",
)
@click.option(
    "--len",
    "length",
    type=shared.POSITIVE,
    metavar="LEN",
    help="Segment length in words. Each punctuation mark counts as a word.",
)
@click.option(
    "--unit", type=click.Choice(UNITS), help="Split into tokens of this kind, separated by spaces."
)
@click.option(
    "--vocab", metavar="FILE", help="Vocabulary for --unit subword.  [default: starter's]"
)
@shared.language_option
@shared.pipe_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    criterion: Criterion | None,
    length: int | None,
    unit: Unit | None,
    vocab: str | None,
    language: str | None,
    field: str | None,
    to: str,
    as_text: bool,
) -> None:
    """Split each text into a list of segments.

    With --unit and no --criterion, it writes one string of space-separated tokens instead.
    --criterion says where to split:

    \b
    sentence      at the ends of sentences, allowing for abbreviations and quotes
    given         at the input's own segments or lines
    strong-punct  at every . ! ?
    fixed         every LEN words
    punct-len     at the strongest punctuation mark near LEN words
    punct-max     at every . ! ? and then wherever a piece is over LEN words
    """
    if criterion in LENGTH_CRITERIA and length is None:
        raise click.UsageError(f"--criterion {criterion} needs --len N")
    by_length = f"--criterion {', '.join(LENGTH_CRITERIA)}"
    shared.only_with(criterion in LENGTH_CRITERIA, by_length, "--len")
    shared.only_with(unit == "subword", "--unit subword", "--vocab")
    source = input_source(files, skip_invalid)
    space = None
    if unit:
        space = make_spacer(unit, language, vocab or str(STARTER_FOLDER / "vocab.jsonl"))

    def change(text: Text) -> Text:
        if space and not criterion:
            return space(join_segments(text))
        segments = segment(text, criterion or "sentence", length, language)
        return list(map(space, segments)) if space else segments

    run_filter(source, Pipe(field, to), as_text, change)
