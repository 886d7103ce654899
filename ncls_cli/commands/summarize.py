import sys
from pathlib import Path

import click

from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._digest import SiftingFlags, sifting_options, write_digest
from ncls_cli.commands._models import failure_log, make_job, open_models
from ncls_cli.commands._streams import input_source
from ncls_cli.commands._summary_options import field_option, summary_options
from ncls_cli.digest.forms import FORMS
from ncls_cli.documents import FORMATS
from ncls_cli.inputs import Files
from ncls_cli.lines import STDIN
from ncls_cli.summarizing.draft import Length
from ncls_cli.summarizing.pipeline import Method, SummaryStep
from ncls_cli.summarizing.reading import InputReader


@click.command(
    "summarize", epilog=shared.example("ncls summarize -n 2 --as text examples/news.jsonl")
)
@shared.input_options
@summary_options
@click.option(
    "--as",
    "form",
    type=click.Choice([*FORMS, "html"]),
    help="Output format. html is one page that shows each line beside its source.  "
    "[default: text on a terminal, else jsonl]",
)
@sifting_options
@click.option(
    "--format",
    "layout",
    type=click.Choice(["auto", "jsonl", *FORMATS]),
    default="auto",
    help="Input format. With text, all of stdin is one document.  "
    "[default: by each file's extension]",
)
@shared.encoding_option
@field_option
@options.failed_option
@options.service_options
@options.runtime_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    method: Method,
    length: Length,
    asked: options.JobFlags,
    form: str | None,
    sifting: SiftingFlags,
    layout: str,
    encoding: str,
    field: str,
    failed: Path | None,
    service: options.ServiceFlags,
    runtime: Runtime,
) -> None:
    """Summarize files and folders in another language, and check each summary against its source.

    It reads .txt, .md, .html, .mhtml, .eml, .pdf and .docx files, and records from JSONL files or
    stdin. A file that cannot be read is reported, and the others are still summarized.
    """
    if not files and sys.stdin and sys.stdin.isatty():
        raise click.UsageError("name the files or folders to summarize, or pipe records in")
    inputs = Files(input_source(files, skip_invalid).paths or [STDIN], encoding)
    models = open_models(method.models, runtime, service, skip_invalid)
    step = SummaryStep(models, method, make_job(asked), length, field)
    reader = InputReader(step, inputs, layout, skip_invalid)
    form = form or ("text" if sys.stdout.isatty() else "jsonl")
    with failure_log(failed, skip_invalid) as failures:
        write_digest(reader, failures, sifting, form, asked.target_lang)
        step.tally.report()
