import logging
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source
from ncls_cli.corpus.sampling import Exclusion, draw
from ncls_cli.files import open_for_writing
from ncls_cli.jsonl import Record
from ncls_cli.records import Source, write_records

log = logging.getLogger(__name__)


@click.command(
    "sample",
    epilog=shared.example(
        "ncls sample -n 5 --rest train.jsonl < examples/en2zh.jsonl > test.jsonl"
    ),
)
@shared.input_options
@click.option("-n", "--size", type=click.IntRange(min=0), help="Number of records to draw.")
@click.option("--fraction", type=shared.SHARE, help="Fraction of the records to draw.")
@click.option("--rest", type=shared.OUTPUT_FILE, help="Write the remaining records to this file.")
@click.option(
    "--exclude",
    **shared.INPUT_FILES,
    help="First drop the records whose text is also in this JSONL file. Can be repeated.",
)
@click.option(
    "--field",
    "fields",
    metavar="FIELD",
    multiple=True,
    default=["document"],
    show_default=True,
    help="Field that --exclude compares. Can be repeated.",
)
@shared.seed_option
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    size: int | None,
    fraction: float | None,
    rest: Path | None,
    exclude: tuple[str, ...],
    fields: tuple[str, ...],
    seed: int,
) -> None:
    """Draw a random sample, split a corpus in two, or remove test records from it.

    The records stay in their original order.
    """
    if size is not None and fraction is not None:
        raise click.UsageError("give -n or --fraction, not both")
    sampling = size is not None or fraction is not None
    if not sampling and (rest or not exclude):
        raise click.UsageError("give -n or --fraction" + ("" if rest else ", or --exclude"))
    shared.only_with(exclude, "--exclude", "--field")
    source = input_source(files, skip_invalid)
    exclusion = Exclusion(Source(exclude, skip_invalid), fields) if exclude else None

    def admitted(record: Record) -> Record | None:
        return record if exclusion is None or exclusion.admits(record) else None

    def size_for(total: int) -> int:
        if size is not None and size > total:
            log.warning("-n is %d, but there are only %d records", size, total)
        return round(total * (fraction or 0)) if size is None else size

    windows = ([r for r in window if r is not None] for window in source.windows(admitted))
    if sampling:
        with open_for_writing(rest) if rest else nullcontext() as remainder:
            for line, chosen in draw((r for window in windows for r in window), size_for, seed):
                if chosen:
                    # A reader that leaves early must not leave an older split in --rest.
                    with suppress(BrokenPipeError) if rest else nullcontext():
                        sys.stdout.buffer.write(line)
                elif remainder:
                    remainder.write(line)
        sys.stdout.buffer.flush()
    else:
        for window in windows:
            write_records(window)
    if exclusion:
        log.info("records excluded: %d", exclusion.dropped)
