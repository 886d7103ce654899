"""Running means of a run's loss and speed, between one progress record and the next."""

from collections import defaultdict
from statistics import fmean

from ncls_cli.jsonl import Record
from ncls_cli.training.updates import Update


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
