from typing import Any

import click

from ncls_cli.backends.names import is_endpoint, is_service
from ncls_cli.backends.runner import Runner
from ncls_cli.commands import _options as shared
from ncls_cli.commands._models import job_from_flags, models_from_flags, run_model
from ncls_cli.commands._streams import input_source
from ncls_cli.search.options import SearchOptions
from ncls_cli.records import Pipe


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
    help="A model folder, a Hugging Face owner/name, starter, google, openai:MODEL or "
    "cmd:COMMAND.  "
    "[default: OPUS-MT for the languages]",
)
@shared.translation_options
@click.option(
    "--keep-layout", is_flag=True, help="Keep the lines and markup of Markdown or subtitles."
)
@shared.check_option
@shared.listing_options
@shared.pipe_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    model: str | None,
    nbest: int | None,
    cost: bool,
    check: bool,
    field: str | None,
    to: str,
    as_text: bool,
    **_flags: Any,
) -> None:
    """Translate each text, segment by segment.

    A list of segments gives a list of the same length. A string is split into sentences, and its
    translation has one sentence per line, unless --keep-layout is given. URLs, e-mail addresses,
    code and emoji are kept unchanged.

    Services read their API keys from $GOOGLE_API_KEY and $OPENAI_API_KEY.
    """
    if cost and is_service(model or ""):
        raise click.UsageError(
            "--cost needs a local model, because services do not report their search cost"
        )
    shared.only_with(is_endpoint(model), "-m google or -m openai:MODEL", "--base-url")
    source, search = input_source(files, skip_invalid), shared.from_flags(SearchOptions)
    listed = nbest or (1 if cost else None)
    runner = Runner(
        models_from_flags(model), model, job_from_flags("mt", by_segment=True), search, listed
    )
    run_model(runner, source, Pipe(field, to), as_text, bool(nbest), cost, check)
