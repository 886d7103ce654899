import logging
from collections import Counter
from contextlib import nullcontext
from fractions import Fraction
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path

import click

from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._console import print_table
from ncls_cli.commands._models import failure_log, make_job, open_models
from ncls_cli.commands._streams import input_source, look_ahead, write_results
from ncls_cli.corpus.round_trip import PARTS, T2, RoundTripFilter, check_trip
from ncls_cli.corpus.round_trip_translation import LENGTH_BOUNDS, RoundTripStep, RoundTripTranslator
from ncls_cli.files import open_by_suffix
from ncls_cli.jsonl import Record
from ncls_cli.processing import process
from ncls_cli.records import write_records
from ncls_cli.search.options import SearchOptions

log = logging.getLogger(__name__)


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
@shared.group(
    "criteria",
    RoundTripFilter,
    click.option(
        "--field", metavar="FIELD", default="summary", show_default=True, help="Field to translate."
    ),
    click.option(
        "--t1",
        type=shared.SHARE,
        help="Minimum ROUGE-1 between a sentence and its back-translation.  "
        "[default: 0.45, or 0.6 for Chinese]",
    ),
    click.option(
        "--t2",
        type=shared.SHARE,
        default=T2,
        show_default=True,
        help="Minimum ROUGE-2 between a sentence and its back-translation.",
    ),
    click.option(
        "--min-kept",
        type=_fraction,
        default="2/3",
        show_default=True,
        metavar="FRACTION",
        help="Keep a record if more than this fraction of its sentences pass, or if all do.",
    ),
    click.option(
        "--keep-all",
        is_flag=True,
        help="Only add the scores, without dropping any record or sentence.",
    ),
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
@options.translation_options
@options.service_options
@options.search_options
@options.runtime_options
@options.failed_option
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    criteria: RoundTripFilter,
    rejected: Path | None,
    forward: str | None,
    backward: str | None,
    asked: options.JobFlags,
    service: options.ServiceFlags,
    search: SearchOptions,
    runtime: Runtime,
    failed: Path | None,
) -> None:
    """Translate each summary and back again, and keep the records that come back nearly unchanged.

    If a record already has "target" or "back_translation", that text is used and not translated
    again. The scores go in the "rtt" field, so a second run with other thresholds needs no model.
    """
    if criteria.field in PARTS[1:]:
        raise click.UsageError(
            f"--field cannot be {criteria.field}, because the round trip writes that field"
        )
    source = input_source(files, skip_invalid)
    models = open_models([forward, backward], runtime, service, skip_invalid)
    job = make_job(asked, "mt", by_segment=True)
    translator = RoundTripTranslator(models, forward, backward, job, search)
    step = RoundTripStep(translator, criteria, asked.source_lang)
    admit = partial(check_trip, field=criteria.field)
    windows = source.located_windows(admit, look_ahead(runtime.batch_size))
    first = list(islice(windows, 1))  # so that a mistyped input leaves --rejected as it was
    with (
        failure_log(failed, skip_invalid) as failures,
        open_by_suffix(rejected, "wb") if rejected else nullcontext() as rejections,
    ):

        def kept(records: list[Record]) -> list[Record]:
            if rejections:
                write_records((each for each in records if not each["rtt"]["kept"]), rejections)
            return [each for each in records if each["rtt"]["kept"] or criteria.keep_all]

        write_results(map(kept, process(chain(first, windows), step, failures)))
        translator.tally.report()
        if step.copies:
            message = (
                "records with a sentence that failed because its target is an untranslated copy"
            )
            log.warning("%s: %d", message, step.copies)
        if step.by_length:
            _report(step.by_length)


def _report(tally: Counter[tuple[int, bool]]) -> None:
    names = [f"{below + 1} to {high}" for below, high in pairwise(LENGTH_BOUNDS)]
    rows = []
    for index, name in enumerate(["empty", *names, f"over {LENGTH_BOUNDS[-1]}"]):
        kept, total = tally[index, True], tally[index, True] + tally[index, False]
        if total:
            rows.append([name, str(total), str(kept), f"{100 * kept / total:.1f}%"])
    print_table(["length, in words or Chinese characters", "records", "kept", "rate"], rows)
    kept = sum(count for (_, passed), count in tally.items() if passed)
    log.info("kept %d of %d records (%.1f%%)", kept, tally.total(), 100 * kept / tally.total())
