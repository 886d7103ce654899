import click

from ncls_cli.backends.names import is_service
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._models import make_job, open_models, run_model
from ncls_cli.commands._streams import input_source
from ncls_cli.search.options import SearchOptions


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
@options.translation_options
@click.option(
    "--keep-layout", is_flag=True, help="Keep the lines and markup of Markdown or subtitles."
)
@options.service_options
@options.search_options
@options.runtime_options
@options.output_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    model: str | None,
    asked: options.JobFlags,
    keep_layout: bool,
    service: options.ServiceFlags,
    search: SearchOptions,
    runtime: Runtime,
    output: options.OutputFlags,
) -> None:
    """Translate each text, segment by segment.

    A list of segments gives a list of the same length. A string is split into sentences, and its
    translation has one sentence per line, unless --keep-layout is given. URLs, e-mail addresses,
    code and emoji are kept unchanged.

    Services read their API keys from $GOOGLE_API_KEY and $OPENAI_API_KEY, or with --base-url from
    $NCLS_API_KEY.
    """
    if output.cost and is_service(model or ""):
        raise click.UsageError(
            "--cost needs a local model, because services do not report their search cost"
        )
    source = input_source(files, skip_invalid)
    models = open_models([model], runtime, service, skip_invalid)
    job = make_job(asked, "mt", by_segment=True, keep_layout=keep_layout)
    listed = output.nbest or (1 if output.cost else None)
    run_model(Runner(models, model, job, search, listed), source, output)
