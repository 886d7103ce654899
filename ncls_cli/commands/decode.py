from collections.abc import Iterator
from typing import Any

import click

from ncls_cli.backends.generator import generate_all, nbest_entry
from ncls_cli.backends.request import Request
from ncls_cli.backends.resolver import default_summarizer, open_model
from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source, look_ahead, write_results
from ncls_cli.jsonl import Record
from ncls_cli.model.config import CHECKPOINTS
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.records import Pipe, join_segments


@click.command(
    "decode", epilog=shared.example("ncls decode --beam 4 --text < examples/en2zh.jsonl")
)
@shared.input_options
@click.option(
    "-m",
    "--model",
    help="A folder, a Hugging Face owner/name, or starter.  "
    "[default: $NCLS_MODEL, ./model, starter]",
)
@click.option("--task", help="cls, ms, mt, or a task's name.  [default: the first of those it has]")
@shared.source_language_option
@shared.language("--target-lang", help="The language to write.")
@click.option("--checkpoint", type=click.Choice(CHECKPOINTS), help="Use other weights of the run.")
@click.option("--prompt", help="A task prefix for a pretrained model, such as T5's summarize:")
@shared.search_options
@shared.listing_options
@shared.hardware_options
@shared.pipe_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    model: str | None,
    search: SearchOptions,
    nbest: int | None,
    cost: bool,
    field: str | None,
    to: str,
    as_text: bool,
    **wanted: Any,
) -> None:
    """Summarize each record with a model.

    A search flag that is not given takes the model's own default. Lengths are in model tokens.
    """
    source, pipe = input_source(files, skip_invalid), Pipe(field, to)
    request = Request(**wanted)
    generator = open_model(default_summarizer() if model is None else model, request)

    def decoded() -> Iterator[list[Record]]:
        size = look_ahead(request.batch_size)
        for window in source.windows(lambda record: (record, pipe.read(record)), size):
            texts = [join_segments(text) for _, text in window]
            results = generate_all(generator, texts, search, nbest or 1)
            for (record, _), text, hypotheses in zip(window, texts, results, strict=True):
                pipe.write(record, hypotheses[0].text)
                if nbest:
                    record["nbest"] = [nbest_entry(text, hypotheses)]
                if cost:
                    record["search_cost"] = hypotheses[0].cost
            yield [record for record, _ in window]

    write_results(decoded(), to if as_text else None)
    generator.report_losses()
