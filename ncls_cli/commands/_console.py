"""Messages, tables and progress bars, all on stderr. rich is imported only when one is due."""

import errno
import io
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from ncls_cli.errors import NclsError
from ncls_cli.lines import without_escapes

if TYPE_CHECKING:
    from rich.console import Console


@cache
def console() -> "Console":
    from rich.console import Console

    # With markup off, a user's [brackets] and :colons: stay text.
    return Console(stderr=True, markup=False, emoji=False, highlight=False)


class ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = ""
        if record.levelno >= logging.ERROR:
            label = "Error: "
        elif record.levelno >= logging.WARNING:
            label = "warning: "
        message = label + without_escapes(record.getMessage())
        console().print(message, style="yellow" if label else None, soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is names, and the others are figures."""
    from rich import box
    from rich.table import Column, Table

    names = Column(header[0], overflow="fold")
    figures = (Column(name, justify="right", overflow="fold") for name in header[1:])
    table = Table(names, *figures, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*row)
    console().print(table)


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Callable[[str, float | None], None]]:
    """Yield a function that shows a status and, where it is known, the share done.

    It shows nothing unless stderr is a terminal.
    """
    if not (shown and sys.stderr.isatty()):
        yield lambda status, share: None
        return
    from rich import progress

    columns = (progress.BarColumn(20), progress.TextColumn("{task.description}", markup=False))
    with progress.Progress(
        *columns, console=console(), transient=True, redirect_stdout=False, refresh_per_second=2
    ) as bar:
        task = bar.add_task("", total=None)

        def show(status: str, share: float | None) -> None:
            bar.update(
                task, description=status, completed=share, total=None if share is None else 1
            )

        yield show


def clear_progress_bar() -> None:
    """Clear the bar's line before writing to a stdout that shares its terminal."""
    if sys.stdout.isatty() and sys.stderr.isatty():
        sys.stderr.write("\r\x1b[2K")
        sys.stderr.flush()


def buffer_stdout() -> None:
    """With PYTHONUNBUFFERED, a write to a full disk may store only a part, and say nothing."""
    if sys.stdout is None:
        raise NclsError("stdout is closed")
    if isinstance(sys.stdout.buffer, io.RawIOBase):
        sys.stdout = open(sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False)  # noqa: SIM115


def sync_stdout() -> None:
    """Wait until what was written to it would outlive a power cut, if it is a file."""
    sys.stdout.flush()
    try:
        os.fsync(sys.stdout.fileno())
    except io.UnsupportedOperation:
        pass  # it is in memory
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as a pipe or a terminal answers
            raise


def discard_stdout() -> None:
    """Once it cannot be written. Else Python would complain again at its last flush."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
