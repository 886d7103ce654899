"""The training loop: update, validate, save, stop."""

import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Protocol

from ncls_cli.jsonl import Record
from ncls_cli.training.checkpoints import Checkpoints, Progress, Weights, save_state
from ncls_cli.training.optimizers import learning_rate
from ncls_cli.training.plan import Plan
from ncls_cli.training.ranks import Ranks
from ncls_cli.training.settings import Settings
from ncls_cli.training.updates import Update, Updater
from ncls_cli.training.validation import Samples, Validator

_CHECKS_IN_A_TIMED_RUN = 5  # however few updates fit
_TRAINING_FOR_EACH_CHECK = 9  # so that validation takes at most a tenth of a timed run


class Meter:
    def __init__(self) -> None:
        self._losses: dict[str, list[float]] = defaultdict(list)
        self._tokens = 0
        self._seconds = 0.0

    def add(self, update: Update, seconds: float) -> None:
        for name, loss in update.losses.items():
            self._losses[name].append(loss)
        self._tokens += update.tokens
        self._seconds += seconds

    def read(self) -> Record:
        tasks = {
            name: {"loss": round(fmean(losses), 4), "updates": len(losses)}
            for name, losses in self._losses.items()
        }
        return {
            "loss": round(fmean(loss for losses in self._losses.values() for loss in losses), 4),
            "tokens_per_second": round(self._tokens / self._seconds),
            "tasks": tasks,
        }


class Observer(Protocol):
    def updated(self, step: int, share_done: float, figures: Record) -> None:
        """After every update."""

    def record(self, record: Record) -> None:
        """For each progress record."""

    def sampled(self, step: int, samples: Samples) -> None:
        """After every validation."""


@dataclass
class Run:
    folder: Path
    settings: Settings
    plan: Plan
    identity: Record
    progress: Progress
    updater: Updater
    validator: Validator | None
    checkpoints: Checkpoints
    ranks: Ranks

    def train(self, observer: Observer) -> int:
        """Train to the end, and return 0. If a signal comes first, save, and return its number."""
        with deferred_signals() as caught:
            signal_number = self._update_until_stopped(observer, caught)
            if not self.ranks.leads:
                return signal_number
            if signal_number:
                self._save_between_checks()
                observer.record(self._event("interrupted", {}))
                return signal_number
            if self.progress.step not in self.progress.recent_steps:
                self._check(observer)  # resumed with a budget that is already spent
            observer.record(
                self._event("done", {"reason": self._reason_to_stop(), **self._finish()})
            )
        return 0

    def _update_until_stopped(self, observer: Observer, caught: Callable[[], int]) -> int:
        """Rank 0 alone keeps the time, validates and saves. It tells the others what is next."""
        settings, progress, meter = self.settings, self.progress, Meter()
        started = time.monotonic() - progress.seconds
        checked_at, check_took = progress.seconds, 0.0
        while True:
            own = (bool(self._reason_to_stop()), self._share_done()) if self.ranks.leads else (0, 0)
            finished, share, signal_number = self.ranks.highest(*own, caught())
            if finished or signal_number:
                return 0 if finished else int(signal_number)
            rate = learning_rate(settings, progress.step + 1, share)
            before = time.monotonic()
            update = self.updater.update(self.plan.group(progress.step, share), rate)
            progress.step += 1
            progress.tokens += update.tokens
            if not self.ranks.leads:
                continue
            meter.add(update, time.monotonic() - before)
            progress.seconds = time.monotonic() - started
            observer.updated(progress.step, self._share_done(), meter.read())
            due = self._check_is_due(progress.seconds - checked_at, check_took)
            if due or progress.step % settings.log_every == 0:
                figures = {**meter.read(), "learning_rate": float(f"{rate:.4g}")}
                observer.record(self._event("train", figures))
                meter = Meter()
            if due:
                self._check(observer)
                checked_at = time.monotonic() - started
                check_took = checked_at - progress.seconds
            elif settings.save_every and progress.step % settings.save_every == 0:
                self._save_between_checks()

    def _share_done(self) -> float:
        steps, minutes = self.plan.steps, self.settings.minutes
        return max(
            self.progress.step / steps if steps else 0.0,
            self.progress.seconds / (60 * minutes) if minutes and self.progress.step else 0.0,
        )

    def _reason_to_stop(self) -> str | None:
        if self.plan.steps and self.progress.step >= self.plan.steps:
            return "steps"
        if self._share_done() >= 1:
            return "minutes"
        return "patience" if 0 < self.settings.patience <= self.progress.checks_since_best else None

    def _check_is_due(self, seconds_since_check: float, check_took: float) -> bool:
        if self._share_done() >= 1:
            return True
        on_time = self.progress.step % self.settings.valid_every == 0
        if not (minutes := self.settings.minutes):
            return on_time
        overdue = seconds_since_check > 60 * minutes / _CHECKS_IN_A_TIMED_RUN
        return (on_time or overdue) and seconds_since_check >= _TRAINING_FOR_EACH_CHECK * check_took

    def _check(self, observer: Observer) -> None:
        """Validate, and save. The state is written last, so it names only files that exist."""
        progress, validator = self.progress, self.validator
        figures, is_best = {}, True
        if validator is not None:
            figures, best = validator.validate(), progress.best_figures
            is_best = best is None or validator.merit(figures) > validator.merit(best)
            progress.checks_since_best = 0 if is_best else progress.checks_since_best + 1
            if is_best:
                progress.best_step, progress.best_figures = progress.step, figures
        if is_best:
            self.checkpoints.publish(self._weights())
        self.checkpoints.keep(progress.step)
        progress.recent_steps = [*progress.recent_steps, progress.step][-self.settings.average :]
        self._save()
        if validator is not None:
            observer.record(
                self._event("valid", {"tokens": progress.tokens, **figures, "best": is_best})
            )
            observer.sampled(progress.step, validator.samples)

    def _finish(self) -> Record:
        """Name the last, averaged and best weights, and publish whichever validates best."""
        progress, validator, checkpoints = self.progress, self.validator, self.checkpoints
        named = {
            "last": checkpoints.load(progress.step),
            "averaged": checkpoints.average(progress.recent_steps),
        }
        chosen, figures = "last", {}
        if validator is not None and progress.best_step and progress.best_figures:
            named["best"] = checkpoints.load(progress.best_step)
            chosen, figures = "best", progress.best_figures
            if len(progress.recent_steps) > 1:
                self.updater.model.network.load_weights(named["averaged"])
                averaged = validator.validate()
                if validator.merit(averaged) > validator.merit(figures):
                    chosen, figures = "averaged", averaged
        checkpoints.publish(named[chosen])
        for name, weights in named.items():
            checkpoints.name(name, weights)
        return {"checkpoint": chosen, **figures, "model": str(self.folder)}

    def _weights(self) -> Weights:
        return self.updater.model.network.weights()

    def _save_between_checks(self) -> None:
        if self.progress.best_step is None:  # else the folder goes on decoding with the best
            self.checkpoints.publish(self._weights())
        self._save()

    def _save(self) -> None:
        save_state(self.folder, self.identity, self.progress, self.updater)
        self.checkpoints.prune(self.progress)

    def _event(self, event: str, figures: Record) -> Record:
        seconds = round(self.progress.seconds, 1)
        return {"event": event, "step": self.progress.step, "seconds": seconds, **figures}


@contextmanager
def deferred_signals() -> Iterator[Callable[[], int]]:
    """Yield a function that gives the number of the first signal caught, or 0.

    A second Ctrl-C does not wait. A second SIGTERM does: Slurm and torchrun each send one.
    """
    caught: list[int] = []

    def note(number: int, _frame: object) -> None:
        if caught and number == signal.SIGINT:
            raise KeyboardInterrupt
        caught.append(number)

    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGPIPE
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield lambda: caught[0] if caught else 0
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
