"""Letting Ctrl-C, SIGTERM and a closed pipe wait for the end of an update."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
