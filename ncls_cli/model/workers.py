"""Running several pieces of work at once, each on its own share of the cores.

A Transformer's operations are mostly too small to split well among cores, and whole batches are
not. Threads share the weights, and torch lets go of the interpreter's lock while it computes.
"""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 4  # more would queue for the interpreter, and each holds a batch in memory

_own = threading.local()


def count_workers(device: torch.device) -> int:
    if device.type != "cpu":
        return 1
    cores = torch.get_num_threads()
    return max(range(1, _MOST_WORKERS + 1), key=lambda count: (cores - cores % count, count))


def stop_if_cancelled() -> None:
    """Long work calls this now and then, so that Ctrl-C need not wait for its end."""
    if (cancelled := getattr(_own, "cancelled", None)) and cancelled.is_set():
        raise CancelledError


class Workers:
    """The threads last as long as this does, because each keeps the kernels that it compiled."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._cores = torch.get_num_threads()
        self._pool = ThreadPoolExecutor(count, initializer=self._take_a_share)

    def map(self, work: Callable[[T], R], pieces: Sequence[T]) -> Generator[R, None, None]:
        """Results in order. A lone piece runs in the caller's thread, on all the cores."""
        if min(self.count, len(pieces)) < 2:
            yield from map(work, pieces)
            return
        cancelled = threading.Event()

        def run(piece: T) -> R:
            _own.cancelled = cancelled
            return work(piece)

        try:
            yield from self._pool.map(run, pieces)
        finally:
            cancelled.set()
            torch.set_num_threads(self._cores)  # a worker's setting is also new threads' default

    def _take_a_share(self) -> None:
        torch.get_num_threads()  # a thread's first use resets its count, so that must come first
        torch.set_num_threads(max(1, self._cores // self.count))
