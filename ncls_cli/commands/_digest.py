"""From the inputs of `summarize` to its output, with the progress of a long run on stderr."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._console import clear_progress_bar, progress_bar, sync_stdout
from ncls_cli.digest import forms
from ncls_cli.digest.seen import SeenFile
from ncls_cli.digest.sifting import Progress, Sifter
from ncls_cli.errors import NclsError
from ncls_cli.jsonl import Record
from ncls_cli.processing import FailureLog, process
from ncls_cli.summarizing.reading import InputReader

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30


@dataclass(frozen=True)
class SiftingFlags:
    merge: bool
    seen: Path | None


sifting_options = shared.group(
    "sifting",
    SiftingFlags,
    click.option(
        "--merge",
        is_flag=True,
        help="Summarize only the fullest of a story's reprints, and list the others in duplicates.",
    ),
    click.option(
        "--seen",
        type=shared.OUTPUT_FILE,
        metavar="FILE",
        help="Leave out the documents that an earlier run with this file has delivered, and "
        "remember those of this run. The file is made if it is missing.",
    ),
)


def write_digest(
    reader: InputReader, failures: FailureLog, flags: SiftingFlags, form: str, language: str | None
) -> None:
    """Summarize the reader's documents onto stdout. `language` is that of an HTML page."""
    with closing(SeenFile(flags.seen)) if flags.seen else nullcontext() as seen:
        with _progress() as progress:
            sifter = Sifter(reader.step.text_field, flags.merge, seen, progress)
            failures.listeners.append(lambda item, _failure: sifter.withdraw(item.value))
            windows = sifter.sift(reader.windows(), reader.count_documents())
            results = process(windows, reader.step, failures)
            if form == "html":
                skipped = (path for path in reader.files.skipped if not _is_file(path, flags.seen))
                _write_page(results, failures, skipped, sifter, language)
            else:
                _write_entries(results, form)
        if seen:
            sync_stdout()
            seen.mark_delivered()
    if sifter.reprints:
        log.info("reprints merged: %d", sifter.reprints)
    if sifter.delivered_before:
        log.info("documents left out as already delivered: %d", sifter.delivered_before)


def _is_file(path: str, file: Path | None) -> bool:
    return file is not None and Path(path).resolve() == file.resolve()


def _write_entries(results: Iterable[list[Record]], form: str) -> None:
    count = 0
    sys.stdout.buffer.write(forms.heading(form))
    for window in results:
        clear_progress_bar()
        for record in window:
            count += 1
            sys.stdout.buffer.write(forms.entry(record, count, form))
        sys.stdout.buffer.flush()


def _write_page(
    results: Iterable[list[Record]],
    failures: FailureLog,
    skipped: Iterable[str],
    sifter: Sifter,
    language: str | None,
) -> None:
    from ncls_cli.digest.page import DigestPage  # the other forms start without Jinja2

    with closing(DigestPage(language)) as page:
        failures.listeners.append(
            lambda item, failure: page.add_failure(
                item.value.get("id", item.place), str(failure.error)
            )
        )
        try:
            for window in results:
                for record in window:
                    page.add(record)
        except NclsError:
            if page.counts.stories:  # what is finished may have cost money
                sys.stdout.buffer.writelines(page.chunks(is_complete=False))
            raise
        for path in skipped:
            page.add_failure(path, "this kind of file is skipped in a folder")
        page.counts.delivered = sifter.delivered_before
        clear_progress_bar()
        sys.stdout.buffer.writelines(page.chunks())


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar on a terminal. A log gets a line now and then, where the work has a known end."""
    last_line = time.monotonic()
    with progress_bar() as show:

        def report(stage: str, done: int, total: int | None) -> None:
            nonlocal last_line
            status = f"{stage}: {done:,} of {total:,}" if total else f"{stage}: {done:,} done"
            show(status, done / total if total else None)
            is_due = time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES
            if is_due and total and not sys.stderr.isatty():
                log.info("%s", status)
                last_line = time.monotonic()

        yield report
