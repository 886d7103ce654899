from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ncls_cli.backends.generator import nbest_entry
from ncls_cli.backends.names import is_endpoint, is_service
from ncls_cli.backends.request import Request
from ncls_cli.backends.translator import Translator
from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source, look_ahead, write_results
from ncls_cli.jsonl import Record
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.records import Pipe, Text, in_shape_of
from ncls_cli.text.sentences import as_segments


@click.command(
    "translate",
    epilog=shared.example(
        "ncls lexrank -n 1 < examples/en2zh.jsonl | ncls translate -m starter --text"
    ),
)
@shared.input_options
@click.option(
    "-m",
    "--model",
    help="A folder, a Hugging Face owner/name, starter, google, openai:MODEL or cmd:COMMAND.  "
    "[default: OPUS-MT for the languages]",
)
@shared.translation_options
@shared.listing_options
@shared.pipe_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    model: str | None,
    cache: Path | None,
    search: SearchOptions,
    nbest: int | None,
    cost: bool,
    field: str | None,
    to: str,
    as_text: bool,
    **wanted: Any,
) -> None:
    """Translate each text, segment by segment.

    A list gives a list of the same length. A string is split into sentences, and comes back one a
    line. Services read their keys from $GOOGLE_API_KEY and $OPENAI_API_KEY.
    """
    if cost and is_service(model or ""):
        raise click.UsageError("--cost is for local models, since a service does not tell its own")
    shared.only_with(is_endpoint(model), "-m google or -m openai:MODEL", "--base-url")
    source, pipe = input_source(files, skip_invalid), Pipe(field, to)
    request = Request(skip_invalid=skip_invalid, **wanted)
    listed = nbest or (1 if cost else None)
    translator = Translator(model, request, search, shared.open_cache(cache), listed)

    def translated(window: list[tuple[Record, Text]]) -> Iterator[Record]:
        results = translator.alternatives([text for _, text in window])
        for (record, text), lists in zip(window, results, strict=True):
            if lists is None:
                continue
            pipe.write(record, in_shape_of(text, [best.text for best, *_ in lists]))
            if nbest:
                record["nbest"] = list(map(nbest_entry, as_segments(text), lists))
            if cost:
                record["search_cost"] = sum(best.cost for best, *_ in lists)
            yield record

    windows = source.windows(
        lambda record: (record, pipe.read(record)), look_ahead(request.batch_size)
    )
    write_results(map(translated, windows), to if as_text else None)
    translator.report_losses()
