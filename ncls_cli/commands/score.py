import logging
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._console import print_table
from ncls_cli.errors import NclsError
from ncls_cli.jsonl import Record
from ncls_cli.metrics.rouge_tokens import CONVENTIONS
from ncls_cli.records import Pipe, Source, write_records

if TYPE_CHECKING:
    from ncls_cli.metrics.scoring import Scorer

log = logging.getLogger(__name__)

_SCORES = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "bleu": "BLEU",
    "chrf": "chrF",
    "nist": "NIST",
}
_DIAGNOSTICS = {
    "count": "records",
    "output_length": "length",
    "reference_length": "ref.\nlength",
    "empty": "empty\n%",
    "repetitive": "repeats\n%",
    "wrong_script": "wrong\nscript %",
}


@click.command(
    "score",
    epilog=shared.example(
        "ncls lexrank -n 1 < examples/en2zh.jsonl | ncls score --reference summary"
    ),
)
@shared.input_options
@click.option("--field", metavar="F", default="output", show_default=True, help="Field to score.")
@shared.reference_option
@click.option(
    "--metric",
    "metrics",
    type=click.Choice(["rouge", "bleu", "chrf", "nist"]),
    multiple=True,
    default=["rouge"],
    show_default=True,
    help="Repeat it for several.",
)
@click.option(
    "--convention",
    type=click.Choice(CONVENTIONS),
    default="standard",
    show_default=True,
    help="ROUGE's tokens and sentences. paper is that of Zhu et al. 2019.",
)
@shared.language_option
@click.option("--lowercase", is_flag=True, help="Ignore case in BLEU, chrF and NIST.")
@click.option("--realign", is_flag=True, help="First recut the output to the reference's segments.")
@click.option("--per-record", is_flag=True, help="Add scores to each record, with no summary.")
@click.option(
    "--samples",
    type=click.IntRange(1, 1_000_000),
    default=1000,
    show_default=True,
    help="Bootstrap resamples.",
)
@shared.seed_option
def command(files: tuple[str, ...], skip_invalid: bool, per_record: bool, **settings: Any) -> None:
    """Score outputs against references, with 95% intervals.

    Writes one record a file. Each file after the first is tested against the first.
    """
    from ncls_cli.metrics.scoring import Scorer

    source, scorer = shared.input_source(files, skip_invalid), Scorer(**settings)
    if per_record:
        _annotate(source, scorer)
        return
    results = scorer.compare(source.by_file())
    write_records(results)
    keys = [key for key in _SCORES if key in results[0]]
    print_table(
        ["", *(_SCORES[key] for key in keys)],
        ([result["file"], *(_cell(result, key) for key in keys)] for result in results),
    )
    print_table(
        ["", *_DIAGNOSTICS.values()],
        ([result["file"], *(str(result[key]) for key in _DIAGNOSTICS)] for result in results),
    )
    log.info("%s", results[0]["signature"])


def _annotate(source: Source, scorer: "Scorer") -> None:
    from ncls_cli.metrics.scoring import count_mismatches, warn_of_mismatches

    def parse(record: Record) -> Any:
        items = scorer.read(record)
        if scorer.realign:
            Pipe(to=scorer.field).write(record, [item.output for item in items])
        return record, items

    whole = "nist" in scorer.metrics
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


def _cell(result: Record, key: str) -> str:
    low, high = result["ci"][key]
    significance = f"\np = {result['p_value'][key]:.3f}" if "p_value" in result else ""
    return f"{result[key]:.2f}\n{low:.2f} to {high:.2f}{significance}"
