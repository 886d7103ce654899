"""Running several pieces of work at once, each on its own share of the cores.

A Transformer's operations are mostly too small to split well among cores, and whole batches are
not. Threads share the weights, and let go of the interpreter's lock while they compute.
"""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 4  # more would queue for the interpreter, and each holds a batch in memory

_worker = threading.local()


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count_threads() -> int:
    """How many the calling thread may compute with: a worker's share, or else all of them."""
    if hasattr(_worker, "threads"):
        return _worker.threads
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) > 0 else count_cores()


def count_workers(threads: int) -> int:
    """As many as leave the fewest threads idle."""
    return max(range(1, _MOST_WORKERS + 1), key=lambda count: (threads - threads % count, count))


def stop_if_cancelled() -> None:
    """Long work calls this now and then, so that Ctrl-C need not wait for its end."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError


class Workers:
    """The threads last as long as this does, because each keeps the kernels that it compiled."""

    def __init__(
        self, count: int, threads: int, set_threads: Callable[[int], None] | None = None
    ) -> None:
        """`set_threads` tells a library how many threads the calling one may use."""
        self.count = count
        self._threads, self._set_threads = threads, set_threads
        self._pool = ThreadPoolExecutor(count, initializer=self._take_a_share)

    def map(self, work: Callable[[T], R], pieces: Sequence[T]) -> Generator[R, None, None]:
        """Results in order. A lone piece runs in the caller's thread, on all the cores."""
        if min(self.count, len(pieces)) < 2:
            yield from map(work, pieces)
            return
        cancelled = threading.Event()

        def run(piece: T) -> R:
            _worker.cancelled = cancelled
            return work(piece)

        try:
            yield from self._pool.map(run, pieces)
        finally:
            cancelled.set()
            if self._set_threads:  # a worker's setting is also new threads' default
                self._set_threads(self._threads)

    def _take_a_share(self) -> None:
        _worker.threads = max(1, self._threads // self.count)
        if self._set_threads:
            self._set_threads(_worker.threads)
