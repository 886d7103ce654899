import logging
from typing import Any

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source, run_filter
from ncls_cli.records import Pipe, join_segments
from ncls_cli.text.extraction import DEFAULT_SENTENCES, METHODS, THRESHOLD, Extractor

log = logging.getLogger(__name__)


@click.command("lexrank", epilog=shared.example("ncls lexrank -n 1 --text < examples/en2zh.jsonl"))
@shared.input_options
@shared.length_options
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="lexrank",
    show_default=True,
    help="lexrank is LexRank with a threshold, and continuous is LexRank with weighted edges. lead "
    "takes the first sentences. salience combines centrality and position, as ncls summarize does.",
)
@click.option(
    "--threshold",
    type=shared.SHARE,
    default=THRESHOLD,
    show_default=True,
    help="Cosine similarity above which --method lexrank links two sentences.",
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
    """Summarize each text by extracting its most important sentences. No model is needed."""
    shared.only_with(settings["method"] == "lexrank", "--method lexrank", "--threshold")
    extractor = Extractor(**settings)
    if not extractor.sentences and not extractor.max_length:
        extractor.sentences = DEFAULT_SENTENCES
    source, pipe = input_source(files, skip_invalid), Pipe(field, to)
    run_filter(source, pipe, as_text, lambda text: extractor.summarize(join_segments(text)))
    if extractor.cut:
        log.warning(
            "outputs cut mid-sentence because no whole sentence fits in --max-length: %d",
            extractor.cut,
        )
