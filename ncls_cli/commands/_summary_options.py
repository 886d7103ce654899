"""The options that say how summaries are made, which `summarize` and `serve` share."""

import click

from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.summarizing.draft import Length
from ncls_cli.summarizing.pipeline import Method
from ncls_cli.text.extraction import METHODS

summary_options = shared.together(
    shared.group(
        "method",
        Method,
        click.option(
            "-m",
            "--model",
            help="Model that writes the summary: a folder, a Hugging Face owner/name, starter or "
            "openai:MODEL.  [default: extract the key sentences and translate them]",
        ),
        click.option(
            "--method",
            type=click.Choice(METHODS),
            help="Without -m: how to choose sentences, as in ncls lexrank.  [default: salience]",
        ),
        click.option(
            "--translator",
            metavar="MODEL",
            help="Translation model: any that ncls translate accepts.  "
            "[default: OPUS-MT, or the bundled starter model if that cannot be downloaded]",
        ),
        click.option(
            "--context",
            type=click.IntRange(min=16),
            metavar="TOKENS",
            help="With -m: summarize a text that is longer than this in parts.  "
            "[default: the model's input limit, or 8000 for a service]",
        ),
    ),
    shared.group("length", Length, shared.length_options),
    options.job_options("Language of the summary.  [default: zh for English input, else en]"),
)

field_option = click.option(
    "--field",
    metavar="FIELD",
    default="document",
    show_default=True,
    help="Field of each record to summarize.",
)
