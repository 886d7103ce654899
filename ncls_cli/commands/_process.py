"""Tuning that affects the whole process, which is why library code must not do it."""

import atexit
import ctypes
import gc
import platform
import signal
import sys
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def reuse_freed_memory() -> None:
    """Stop glibc from returning each freed tensor to the kernel, only to ask for it again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)  # the most that it accepts
        mallopt(_M_TRIM_THRESHOLD, 2**30)


@cache
def exit_without_collecting() -> None:
    """At its exit, Python would search all that was imported for garbage, several times over."""
    atexit.register(gc.freeze)


def exit_when_told_to() -> None:
    """Python's default is to die at once, and leave the programs of cmd: running."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _frame: sys.exit(128 + number))
