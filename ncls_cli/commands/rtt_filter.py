import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from fractions import Fraction
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._console import print_table
from ncls_cli.commands._models import job_from_flags, models_from_flags
from ncls_cli.commands._streams import input_source, look_ahead, write_results
from ncls_cli.corpus.round_trip import PARTS, T2, RoundTripFilter, Trip, read_trip
from ncls_cli.corpus.traveller import Traveller
from ncls_cli.files import open_by_suffix
from ncls_cli.jsonl import Record
from ncls_cli.search.options import SearchOptions
from ncls_cli.records import write_records
from ncls_cli.text.script import text_length
from ncls_cli.warnings import Tally

log = logging.getLogger(__name__)

_LENGTH_BOUNDS = (0, 5, 10, 20, 40, 80)


def _fraction(text: str) -> Fraction:
    try:
        if len(text) < 20 and "e" not in text.lower() and 0 <= Fraction(text) <= 1:
            return Fraction(text)
    except (ValueError, ZeroDivisionError):
        pass
    raise ValueError("give a fraction from 0 to 1, such as 2/3 or 0.5")


@click.command(
    "rtt-filter",
    epilog=shared.example(
        "ncls rtt-filter --forward starter --backward starter < examples/en2zh.jsonl > kept.jsonl"
    ),
)
@shared.input_options
@click.option(
    "--field", metavar="FIELD", default="summary", show_default=True, help="Field to translate."
)
@click.option(
    "--t1",
    type=shared.SHARE,
    help="Minimum ROUGE-1 between a sentence and its back-translation.  "
    "[default: 0.45, or 0.6 for Chinese]",
)
@click.option(
    "--t2",
    type=shared.SHARE,
    default=T2,
    show_default=True,
    help="Minimum ROUGE-2 between a sentence and its back-translation.",
)
@click.option(
    "--min-kept",
    type=_fraction,
    default="2/3",
    show_default=True,
    metavar="FRACTION",
    help="Keep a record if more than this fraction of its sentences pass, or if all do.",
)
@click.option(
    "--keep-all", is_flag=True, help="Only add the scores, without dropping any record or sentence."
)
@click.option(
    "--rejected",
    type=shared.OUTPUT_FILE,
    help="Write the rejected records to this file.",
)
@click.option(
    "--forward",
    metavar="MODEL",
    help='Translator that writes "target": any model that ncls translate accepts.  '
    "[default: OPUS-MT]",
)
@click.option(
    "--backward",
    metavar="MODEL",
    help='Translator that writes "back_translation".  [default: OPUS-MT]',
)
@shared.translation_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    field: str,
    t1: float | None,
    t2: float,
    min_kept: Fraction,
    keep_all: bool,
    rejected: Path | None,
    forward: str | None,
    backward: str | None,
    source_lang: str | None,
    batch_size: int | None,
    **_flags: Any,
) -> None:
    """Translate each summary and back again, and keep the records that come back nearly unchanged.

    If a record already has "target" or "back_translation", that text is used and not translated
    again. The scores go in the "rtt" field, so a second run with other thresholds needs no model.
    """
    if field in PARTS[1:]:
        raise click.UsageError(
            f"--field cannot be {field}, because the round trip writes that field"
        )
    shared.check_base_url(forward, backward)
    source = input_source(files, skip_invalid)
    job, search = job_from_flags("mt", by_segment=True), shared.from_flags(SearchOptions)
    judge = RoundTripFilter(t1, t2, min_kept, field, keep_all)
    traveller = Traveller(models_from_flags(forward, backward), forward, backward, job, search)
    warnings, copied = Tally(), 0
    tally: Counter[tuple[int, bool]] = Counter()

    def judged(trips: list[Trip]) -> Iterator[Record]:
        nonlocal copied
        failed = []
        try:
            for trip in traveller.complete(trips, warnings):
                kept = judge.judge(trip)
                copied += any("reason" in each for each in trip.record["rtt"]["sentences"])
                worded = trip.record["rtt"]["sentences"]
                length = text_length(" ".join(trip.summary), trip.script) if worded else 0
                tally[bisect_left(_LENGTH_BOUNDS, length), kept] += 1
                if kept or keep_all:
                    yield trip.record
                if not kept:
                    failed.append(trip.record)
        finally:
            if failures:
                write_records(failed, failures)

    windows = source.windows(
        lambda record: read_trip(record, field, source_lang), look_ahead(batch_size)
    )
    first = list(islice(windows, 1))  # so that a mistyped input leaves --rejected as it was
    # Like stdout, this file keeps what was judged before an error.
    with open_by_suffix(rejected, "wb") if rejected else nullcontext() as failures:
        write_results(map(judged, chain(first, windows)))
    warnings.report()
    if copied:
        log.warning(
            "records with a sentence that failed because its target is an untranslated copy: %d",
            copied,
        )
    if tally:
        _report(tally)


def _report(tally: Counter[tuple[int, bool]]) -> None:
    names = [f"{below + 1} to {high}" for below, high in pairwise(_LENGTH_BOUNDS)]
    rows = []
    for index, name in enumerate(["empty", *names, f"over {_LENGTH_BOUNDS[-1]}"]):
        kept, total = tally[index, True], tally[index, True] + tally[index, False]
        if total:
            rows.append([name, str(total), str(kept), f"{100 * kept / total:.1f}%"])
    print_table(["length, in words or Chinese characters", "records", "kept", "rate"], rows)
    kept = sum(count for (_, passed), count in tally.items() if passed)
    log.info("kept %d of %d records (%.1f%%)", kept, tally.total(), 100 * kept / tally.total())
