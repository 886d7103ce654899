"""A run's progress: records on stdout, a bar and messages on stderr, and TensorBoard."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from ncls_cli.commands._console import clear_progress_bar, discard_stdout, progress_bar
from ncls_cli.jsonl import Record
from ncls_cli.records import write_records
from ncls_cli.reporting.tensorboard import Board
from ncls_cli.training.loop import Run
from ncls_cli.training.validation import Samples

log = logging.getLogger(__name__)


class Display:
    def __init__(self, show: Callable[[str, float | None], None], board: Board | None) -> None:
        self._show = show
        self._board = board
        self._first: tuple[float, float] | None = None  # the time and the share done

    def updated(self, step: int, share_done: float, figures: Record) -> None:
        now = time.monotonic()
        then, share_then = self._first = self._first or (now, share_done)
        status = (
            f"step {step:,}  loss {figures['loss']:.3f}  {figures['tokens_per_second']:,} tokens/s"
        )
        if share_done > share_then:
            left = max(0, 1 - share_done) * (now - then) / (share_done - share_then)
            status += f"  {timedelta(seconds=round(left))} left"
        self._show(status, share_done)

    def record(self, record: Record) -> None:
        clear_progress_bar()
        try:
            write_records([record])
        except BrokenPipeError:  # the run has had SIGPIPE, so it saves and stops
            discard_stdout()
        if self._board:
            self._board.record(record)
        if record["event"] == "valid":
            message = "step %(step)d: validation loss %(loss).3f, ROUGE-1 %(rouge1).2f"
            log.info(message + (" (best)" if record["best"] else ""), record)
        elif record["event"] == "done":
            log.info(
                "stopped after step %(step)d, and wrote %(model)s with the %(checkpoint)s weights",
                record,
            )
        elif record["event"] == "interrupted":
            log.info(
                "saved a checkpoint after step %(step)d; run the same command again to resume",
                record,
            )

    def sampled(self, step: int, samples: Samples) -> None:
        if self._board:
            self._board.sampled(step, samples)


@contextmanager
def displaying(run: Run, board: Board | None) -> Iterator[Display]:
    with ExitStack() as stack:
        if board:
            board.start(run.progress.step)
            stack.callback(board.close)
        yield Display(stack.enter_context(progress_bar(shown=run.ranks.leads)), board)
