import logging
from pathlib import Path

import click

from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._scoring_options import ScoringFlags, make_scorer, scoring_options
from ncls_cli.commands._streams import input_source
from ncls_cli.errors import require
from ncls_cli.files import open_for_writing
from ncls_cli.inputs import Files
from ncls_cli.records import Source, write_records

log = logging.getLogger(__name__)


@click.command(
    "report", epilog=shared.example("ncls decode -m starter < examples/en2zh.jsonl | ncls report")
)
@shared.input_options
@click.option(
    "--out",
    type=shared.OUTPUT_FILE,
    default="report.html",
    show_default=True,
    help="HTML file to write.",
)
@click.option(
    "--log",
    "logs",
    **shared.INPUT_FILES,
    help="Saved stdout of ncls train, to plot as learning curves. Can be repeated.",
)
@click.option(
    "-n",
    "--size",
    type=click.IntRange(min=0),
    default=25,
    show_default=True,
    help="Number of example documents on the page and on the rating sheet.",
)
@click.option(
    "--sheet",
    type=shared.OUTPUT_FILE,
    help="Also write a CSV sheet on which people can rate the outputs, with the systems' names "
    "hidden.",
)
@click.option(
    "--ratings", **shared.INPUT_FILES, help="A filled-in rating sheet to include. Can be repeated."
)
@shared.encoding_option
@scoring_options
@options.service_options
@options.hardware_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    out: Path,
    logs: tuple[str, ...],
    size: int,
    sheet: Path | None,
    ratings: tuple[str, ...],
    encoding: str,
    scoring: ScoringFlags,
    service: options.ServiceFlags,
    runtime: Runtime,
) -> None:
    """Compare systems on one HTML page: scores, learning curves and examples.

    Each file holds one system's outputs for the same documents. The scores, and any mean ratings,
    are also written to stdout. --encoding applies only to the --ratings sheets.
    """
    from ncls_cli.reporting.curves import read_curves
    from ncls_cli.reporting.page import render_page
    from ncls_cli.reporting.ratings import blank_sheet, mean_ratings
    from ncls_cli.reporting.systems import compare, short_names

    source, scorer = input_source(files, skip_invalid), make_scorer(scoring, service, runtime)
    if sheet:
        require(
            not sheet.is_file(),
            f"{sheet} already exists and may hold ratings; choose another file with --sheet",
        )
        require(size > 0, "--sheet needs -n above 0")
    runs = [Source([path], skip_invalid) for path in logs]
    curves = read_curves(runs, short_names(runs))
    comparison = compare(source.by_file(), scorer)
    if ratings:
        means = mean_ratings(comparison, Files(ratings, encoding), skip_invalid)
        for result, own in zip(comparison.results, means, strict=True):
            result["ratings"] = own
    examples = comparison.sample(size, scorer.seed)
    written = {out: render_page(comparison, curves, examples)}
    if sheet:
        written[sheet] = blank_sheet(examples, scorer.seed)
    for path, contents in written.items():
        with open_for_writing(path) as stream:
            stream.write(contents)
        log.info("wrote %s", path)
    write_records(comparison.results)
