from dataclasses import replace

import click

from ncls_cli.backends.models import default_summarizer
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._models import make_job, open_models, run_model
from ncls_cli.commands._streams import input_source
from ncls_cli.search.options import SearchOptions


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
@options.task_option
@options.job_options("Language of the summary.")
@click.option(
    "--context",
    type=click.IntRange(min=16),
    metavar="TOKENS",
    help="With openai:MODEL: summarize a text that is longer than this in parts.  "
    "[default: only a text that the server cannot read whole]",
)
@options.service_options
@options.search_options
@shared.group(
    "runtime",
    Runtime,
    options.checkpoint_option,
    options.batch_size_option,
    options.device_option,
    options.precision_option,
)
@options.output_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    model: str | None,
    task: str | None,
    asked: options.JobFlags,
    context: int | None,
    service: options.ServiceFlags,
    search: SearchOptions,
    runtime: Runtime,
    output: options.OutputFlags,
) -> None:
    """Summarize each record with a model.

    Search options that you leave out take the model's own defaults. For files, long documents or
    a summary with no model set up, use ncls summarize.
    """
    source = input_source(files, skip_invalid)
    name = default_summarizer() if model is None else model
    models = open_models([name], runtime, service, skip_invalid)
    shared.only_with(name.startswith("openai:"), "-m openai:MODEL", "--context")
    models.connection = replace(models.connection, context=context)
    models.open_summarizer(name)
    runner = Runner(models, name, make_job(asked, task), search, output.nbest)
    runner.check()
    run_model(runner, source, output)
