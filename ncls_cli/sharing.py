"""The one loop, shared by callers in several threads. Records that wait together run together."""

import logging
import threading
import time
import traceback
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Protocol

from ncls_cli.errors import BadRecord, Failure, NclsError
from ncls_cli.jsonl import Record
from ncls_cli.processing import Outcome, Unread, Window, outcomes_of
from ncls_cli.records import Located
from ncls_cli.warnings import Tally

log = logging.getLogger(__name__)

_RECORDS_A_ROUND = 32  # enough to fill batches, and few enough that a newcomer soon has its turn
_GATHERING_SHARE, _LONGEST_GATHERING_SECONDS = 0.1, 0.05
_IDLE_SECONDS = 1.0


class RecordStep(Protocol):
    tally: Tally

    def admit(self, record: Record) -> Record:
        """Raise BadRecord, if it lacks what this step reads."""

    def __call__(self, records: list[Record]) -> Sequence[Record | Failure]: ...


def admitted(step: RecordStep, record: Record, place: str) -> Located[Record] | Unread:
    """The record, or the reason that the step cannot take it."""
    try:
        return Located(step.admit(record), place)
    except BadRecord as error:
        return Unread(Located(record, place), Failure(error))


class _Call:
    def __init__(self, step: RecordStep, window: Window) -> None:
        self.step, self.window = step, window
        self.waiting = deque(range(len(window)))  # places in the window
        self.runs_alone = False
        self.finished: dict[int, Outcome] = {}
        self.future = Future[list[Outcome]]()

    def give_up(self, failure: Failure) -> None:
        """The records that have not been tried fail too."""
        rest = [self.window[place] for place in self.waiting]
        outcomes = outcomes_of(rest, lambda records: [failure] * len(records))
        self.finished.update(zip(self.waiting, outcomes, strict=True))
        self.waiting.clear()

    def answer_if_finished(self) -> None:
        if len(self.finished) == len(self.window):
            with suppress(InvalidStateError):  # the caller has gone
                self.future.set_result([self.finished[p] for p in range(len(self.window))])


class SharedLoop:
    """One thread runs the models, a round at a time, and ends when there is no more to do."""

    def __init__(self, reports_warnings: bool = True) -> None:
        self._reports_warnings = reports_warnings
        self._changed = threading.Condition()
        self._calls: list[_Call] = []  # the one whose turn it is comes first
        self._thread: threading.Thread | None = None

    def run(self, step: RecordStep, window: Window) -> list[Outcome]:
        """Wait for the outcome of each input."""
        future = self.submit(step, window)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    def submit(self, step: RecordStep, window: Window) -> Future[list[Outcome]]:
        """Cancelling the future drops the inputs that have not been started."""
        call = _Call(step, window)
        with self._changed:
            self._calls.append(call)
            self._changed.notify()
            if not (self._thread and self._thread.is_alive()):
                # A daemon, so that Ctrl-C does not wait for a service's reply.
                self._thread = threading.Thread(target=self._work, name="ncls", daemon=True)
                self._thread.start()
        return call.future

    def _work(self) -> None:
        expected, patience = 0, 0.0
        while calls := self._next_round(expected, patience):
            started = time.monotonic()
            self._run_round(calls)
            patience = min(
                _GATHERING_SHARE * (time.monotonic() - started), _LONGEST_GATHERING_SECONDS
            )
            with self._changed:
                expected = len(self._calls)
                others = [call for call in self._calls if call not in calls]
                self._calls = others + [call for call in calls if call.waiting]
            for call in calls:
                call.answer_if_finished()

    def _next_round(self, expected: int, patience: float) -> list[_Call]:
        """Callers who were just answered tend to call again, so they are given a moment to.

        Otherwise the quickest would start a round alone, and the rest would wait through it.
        """
        with self._changed:
            self._changed.wait_for(partial(self._is_worth_starting, expected), patience)
            if not self._changed.wait_for(partial(self._is_worth_starting, 1), _IDLE_SECONDS):
                self._thread = None
                return []
            first = self._calls[0]
            if first.runs_alone:
                return [first]
            alike = [c for c in self._calls if c.step is first.step and not c.runs_alone]
            return alike[:_RECORDS_A_ROUND]

    def _is_worth_starting(self, callers: int) -> bool:
        self._calls = [call for call in self._calls if not call.future.cancelled()]
        records = sum(len(call.waiting) for call in self._calls)
        return len(self._calls) >= callers or records >= _RECORDS_A_ROUND

    def _run_round(self, calls: list[_Call]) -> None:
        step, taken = calls[0].step, _take_in_turns(calls)
        window = [call.window[place] for call, place in taken]
        outcomes = outcomes_of(window, partial(_without_raising, step))
        for (call, place), outcome in zip(taken, outcomes, strict=True):
            if not (isinstance(outcome.result, Failure) and outcome.result.fatal):
                call.finished[place] = outcome
            elif len(calls) > 1:  # the fault may lie in another caller's text
                call.runs_alone = True
                call.waiting.appendleft(place)
            else:
                call.finished[place] = outcome
                call.give_up(outcome.result)
        if self._reports_warnings:
            step.tally.report()
        step.tally = Tally()


def _take_in_turns(calls: list[_Call]) -> list[tuple[_Call, int]]:
    """A round's records, one from each call in turn, so that a long call holds up no short one."""
    taken: list[tuple[_Call, int]] = []
    while len(taken) < _RECORDS_A_ROUND and any(call.waiting for call in calls):
        taken += [(call, call.waiting.popleft()) for call in calls if call.waiting]
    return taken


def _without_raising(step: RecordStep, records: list[Record]) -> Sequence[Record | Failure]:
    """A fault of our own is traced to the record that met it, and costs only that one."""
    try:
        return step(records)
    except NclsError as error:
        return [Failure(error, fatal=True)] * len(records)
    except Exception as error:
        if half := len(records) // 2:
            first = _without_raising(step, records[:half])
            return [*first, *_without_raising(step, records[half:])]
        return [Failure(NclsError(log_internal_error(error)))]


def log_internal_error(error: Exception) -> str:
    """Log where it arose, but not its message, which may quote a text. Returns its name."""
    name = f"an internal error ({type(error).__name__})"
    log.error("%s at:\n%s", name, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return name
