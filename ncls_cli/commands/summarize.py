import sys
from typing import Any

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._console import clear_progress_bar, progress_bar
from ncls_cli.commands._models import glossary_from_flags, models_from_flags
from ncls_cli.commands._streams import input_source
from ncls_cli.documents import SUFFIXES
from ncls_cli.inputs import Files
from ncls_cli.lines import STDIN
from ncls_cli.records import Failures
from ncls_cli.summarizing import digest
from ncls_cli.summarizing.draft import Length
from ncls_cli.summarizing.pipeline import Pipeline
from ncls_cli.text.direction import Direction
from ncls_cli.warnings import Tally


@click.command(
    "summarize", epilog=shared.example("ncls summarize -n 2 --as text examples/news.jsonl")
)
@shared.input_options
@click.option(
    "-m",
    "--model",
    help="Model that writes the summary: a folder, a Hugging Face owner/name, starter or "
    "openai:MODEL.  [default: extract the key sentences and translate them]",
)
@click.option(
    "--translator",
    metavar="MODEL",
    help="Translation model: any that ncls translate accepts.  "
    "[default: OPUS-MT, or the bundled starter model if that cannot be downloaded]",
)
@shared.length_options
@shared.source_language_option
@shared.language(
    "--target-lang", help="Language of the summary.  [default: zh for English input, else en]"
)
@shared.glossary_option
@click.option(
    "--as",
    "form",
    type=click.Choice(digest.FORMS),
    help="Output format.  [default: text on a terminal, else jsonl]",
)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["auto", "jsonl", *sorted(set(SUFFIXES.values()))]),
    default="auto",
    help="Input format. With text, all of stdin is one document.  "
    "[default: by each file's extension]",
)
@shared.encoding_option
@click.option(
    "--field",
    metavar="FIELD",
    default="document",
    show_default=True,
    help="Field of each record to summarize.",
)
@click.option(
    "--context",
    type=click.IntRange(min=16),
    metavar="TOKENS",
    help="With -m: summarize a text that is longer than this in parts.  "
    "[default: the model's input limit, or 8000 for a service]",
)
@shared.service_options
@shared.batch_size_option
@shared.summarizing_hardware_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    model: str | None,
    translator: str | None,
    form: str | None,
    layout: str,
    encoding: str,
    **_flags: Any,
) -> None:
    """Summarize files and folders in another language, and check each summary against its source.

    It reads .txt, .md, .html, .pdf and .docx files, and records from JSONL files or stdin. A file
    that cannot be read is reported, and the others are still summarized.
    """
    shared.check_base_url(model, translator)
    if not files and sys.stdin and sys.stdin.isatty():
        raise click.UsageError("name the files or folders to summarize, or pipe records in")
    inputs = Files(input_source(files, skip_invalid).paths or [STDIN], encoding)
    pipeline = shared.from_flags(
        Pipeline,
        glossary=glossary_from_flags(),
        models=models_from_flags(translator, *filter(None, [model]), prefers_int8=True),
        direction=shared.from_flags(Direction),
        length=shared.from_flags(Length),
    )
    form = form or ("text" if sys.stdout.isatty() else "jsonl")
    failures, tally, count = Failures(), Tally(), 0
    sys.stdout.buffer.write(digest.heading(form))
    with progress_bar() as show:
        show("reading", None)
        for window in pipeline.read(inputs, layout, skip_invalid, failures):
            show(f"{count:,} done; summarizing {window[0].get('id', 'records')}", None)
            for record in pipeline.summarize(window, tally):
                clear_progress_bar()
                sys.stdout.buffer.write(digest.entry(record, count := count + 1, form))
            sys.stdout.buffer.flush()
    tally.report()
    if not skip_invalid:
        failures.finish()
