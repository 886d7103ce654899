import logging
from typing import Any

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source, run_filter
from ncls_cli.records import Pipe, join_segments
from ncls_cli.text.extraction import METHODS, THRESHOLD, Extractor

log = logging.getLogger(__name__)

_DEFAULT_SENTENCES = 3


@click.command("lexrank", epilog=shared.example("ncls lexrank -n 1 --text < examples/en2zh.jsonl"))
@shared.input_options
@click.option(
    "-n",
    "--sentences",
    type=shared.POSITIVE,
    help=f"Most sentences.  [default: {_DEFAULT_SENTENCES}, unless --max-length is given]",
)
@click.option("--max-length", type=shared.POSITIVE, help="Most words, or Chinese characters.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="lexrank",
    show_default=True,
    help="LexRank with a threshold, LexRank with weighted edges, the first sentences, or "
    "centrality and position together, as summarize chooses.",
)
@click.option(
    "--threshold",
    type=shared.SHARE,
    default=THRESHOLD,
    show_default=True,
    help="The cosine above which --method lexrank links two sentences.",
)
@shared.language_option
@shared.pipe_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    field: str | None,
    to: str,
    as_text: bool,
    **settings: Any,
) -> None:
    """Summarize each text by choosing its central sentences. It needs no model."""
    shared.only_with(settings["method"] == "lexrank", "--method lexrank", "--threshold")
    extractor = Extractor(**settings)
    if not extractor.sentences and not extractor.max_length:
        extractor.sentences = _DEFAULT_SENTENCES
    source, pipe = input_source(files, skip_invalid), Pipe(field, to)
    run_filter(source, pipe, as_text, lambda text: extractor.summarize(join_segments(text)))
    if extractor.cut:
        log.warning("outputs cut at --max-length, because no sentence fitted: %d", extractor.cut)
