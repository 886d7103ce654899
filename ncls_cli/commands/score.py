import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._score_display import print_scores
from ncls_cli.commands._scoring_options import ScoringFlags, make_scorer, scoring_options
from ncls_cli.commands._streams import input_source
from ncls_cli.errors import NclsError
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, Source, write_records
from ncls_cli.reporting.latex import as_latex
from ncls_cli.reporting.tables import Table, as_csv, as_markdown

if TYPE_CHECKING:
    from ncls_cli.metrics.scoring import Scorer

_TABLES = {"latex": as_latex, "markdown": as_markdown, "csv": as_csv}


@click.command(
    "score",
    epilog=shared.example(
        "ncls lexrank -n 1 < examples/en2zh.jsonl | ncls score --reference summary"
    ),
)
@shared.input_options
@scoring_options
@options.service_options
@options.hardware_options
@click.option(
    "--per-record", is_flag=True, help="Add scores to each record, instead of scoring whole files."
)
@click.option(
    "--by",
    metavar="FIELD",
    multiple=True,
    help="Score separately for each value of this field. Can be repeated.",
)
@click.option(
    "--as",
    "form",
    type=click.Choice(["jsonl", *_TABLES]),
    default="jsonl",
    show_default=True,
    help="Output format: JSONL records, or a table with one row per file.",
)
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    per_record: bool,
    by: tuple[str, ...],
    form: str,
    scoring: ScoringFlags,
    service: options.ServiceFlags,
    runtime: Runtime,
) -> None:
    """Score outputs against references, with 95% confidence intervals.

    Each file holds one system's outputs, and gets one record of scores. Every file after the first
    is compared with the first by a paired bootstrap test.
    """
    shared.not_with(per_record, "--per-record", "--by", "--as", "--all-pairs")
    source, scorer = input_source(files, skip_invalid), make_scorer(scoring, service, runtime, by)
    if per_record:
        _annotate(source, scorer)
        return
    results = scorer.compare(source.by_file())
    table = Table(results, scorer.labels, scorer.by)
    if form != "jsonl":
        sys.stdout.buffer.write(_TABLES[form](table))
        return
    write_records(results)
    print_scores(table)


def _annotate(source: Source, scorer: "Scorer") -> None:
    from ncls_cli.metrics.scoring import count_mismatches, warn_of_mismatches

    def parse(record: Record) -> Any:
        items = scorer.read(record)
        if scorer.realign:
            Pipe(scorer.field, scorer.field).write(record, [item.output for item in items])
        return record, items

    whole = any(metric.needs_all_records for metric in scorer.opened.values())
    mismatches: Counter[str] = Counter()
    total = 0
    for window in [list(source.read(parse))] if whole else source.windows(parse):
        scores = scorer.per_record([items for _, items in window])
        write_records(record | each for (record, _), each in zip(window, scores, strict=True))
        items = [item for _, own in window for item in own]
        mismatches += count_mismatches(items)
        total += len(items)
    if not total:
        raise NclsError(f"{source.name}: there are no records to score")
    warn_of_mismatches(source.name, mismatches, total)
