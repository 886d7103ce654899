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
@click.option("--criterion", type=click.Choice(CRITERIA), help="Where to cut.  [default: sentence]")
@click.option("--len", "length", type=shared.POSITIVE, help="LEN, in words with punctuation.")
@click.option("--unit", type=click.Choice(UNITS), help="Put spaces between these tokens.")
@click.option("--vocab", metavar="FILE", help="The subwords to use.  [default: starter's]")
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
    """Cut each text into a list of segments. With --unit alone, write a string of tokens.

    \b
    sentence      at the ends of sentences, knowing abbreviations and quotes
    given         at the input's own segments or lines
    strong-punct  at every . ! ?
    fixed         every LEN words
    punct-len     at the best mark near LEN words
    punct-max     at every . ! ? and then wherever a piece is over LEN words
    """
    if criterion in LENGTH_CRITERIA and length is None:
        raise click.UsageError(f"--criterion {criterion} needs --len N")
    if criterion not in LENGTH_CRITERIA and length is not None:
        raise click.UsageError(f"--len goes with --criterion {', '.join(LENGTH_CRITERIA)}")
    if vocab and unit != "subword":
        raise click.UsageError("--vocab goes with --unit subword")
    source = input_source(files, skip_invalid)
    space = unit and make_spacer(unit, language, vocab or str(STARTER_FOLDER / "vocab.jsonl"))

    def change(text: Text) -> Text:
        if space and not criterion:
            return space(join_segments(text))
        segments = segment(text, criterion or "sentence", length, language)
        return list(map(space, segments)) if space else segments

    run_filter(source, Pipe(field, to), as_text, change)
