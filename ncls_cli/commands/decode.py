from typing import Any

import click

from ncls_cli.backends.models import default_summarizer
from ncls_cli.backends.names import is_endpoint
from ncls_cli.backends.runner import Runner
from ncls_cli.commands import _options as shared
from ncls_cli.commands._models import job_from_flags, models_from_flags, run_model
from ncls_cli.commands._streams import input_source
from ncls_cli.search.options import SearchOptions
from ncls_cli.records import Pipe


@click.command(
    "decode", epilog=shared.example("ncls decode --beam 4 --text < examples/en2zh.jsonl")
)
@shared.input_options
@click.option(
    "-m",
    "--model",
    help="A model folder, a Hugging Face owner/name, starter (the bundled model) or openai:MODEL.  "
    "[default: $NCLS_MODEL, else ./model, else starter]",
)
@shared.task_option
@shared.source_language_option
@shared.language("--target-lang", help="Language of the summary.")
@shared.checkpoint_option
@shared.glossary_option
@shared.service_options
@shared.check_option
@shared.search_options
@shared.listing_options
@shared.hardware_options
@shared.pipe_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    model: str | None,
    task: str | None,
    nbest: int | None,
    cost: bool,
    check: bool,
    field: str | None,
    to: str,
    as_text: bool,
    **_flags: Any,
) -> None:
    """Summarize each record with a model.

    Search options that you leave out take the model's own defaults. For files, long documents or
    a summary with no model set up, use ncls summarize.
    """
    source, search = input_source(files, skip_invalid), shared.from_flags(SearchOptions)
    shared.only_with(is_endpoint(model), "-m openai:MODEL", "--base-url")
    name = default_summarizer() if model is None else model
    models = models_from_flags(name)
    models.open_summarizer(name)
    runner = Runner(models, name, job_from_flags(task), search, nbest)
    runner.check()
    run_model(runner, source, Pipe(field, to), as_text, bool(nbest), cost, check)
