"""Reading files in a second process, which has limits on its memory and its processor time.

A small file can make a parser unpack gigabytes or loop for hours, in compiled code where no count
of ours can stop it. Here such a file costs only that process, and the next file gets a new one.
"""

import atexit
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ncls_cli.errors import BadRecord

MAX_MEMORY_BYTES = 768 * 2**20
MAX_SECONDS = 8

_TOO_MUCH_MEMORY = f"reading it is over the limit of {MAX_MEMORY_BYTES >> 20} MiB of memory"
_TOO_MUCH_TIME = f"reading it is over the limit of {MAX_SECONDS} seconds of processor time"
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from ncls_cli.documents.isolation import answer_calls; answer_calls()"
)


class _Worker:
    """One process, started at the first call and kept for later ones, from any thread."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, request: tuple[str, tuple[Any, ...]]) -> Any:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._process = _start()
            process = self._process
            assert process.stdin and process.stdout
            try:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                status = process.wait()
                self.stop()
                if status == -signal.SIGPROF:
                    raise BadRecord(_TOO_MUCH_TIME) from None
                # Compiled code aborts when it is refused memory.
                raise BadRecord(f"it is damaged, or {_TOO_MUCH_MEMORY}") from None
            except BaseException:
                self.stop()  # else the next caller would get this one's answer
                raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> "subprocess.Popen[bytes]":
    # An editable install is found by a hook and not by the path, so our own folder is added.
    folders = [*sys.path, str(Path(__file__).parents[2])]
    return subprocess.Popen(
        [sys.executable, "-c", _START, *map(str, folders)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # each thread would reserve memory
        process_group=0,  # Ctrl-C is for the command, which then stops this
    )


_worker = _Worker()
atexit.register(_worker.stop)
os.register_at_fork(after_in_child=_worker.forget)


def run_limited(function: str, *arguments: Any) -> Any:
    """Call "module:function" of this package within the limits. Past one, raise BadRecord."""
    result = _worker.call((function, arguments))
    if isinstance(result, BadRecord):
        raise result
    return result


def allow_more_time(seconds: float) -> None:
    """Add to the time that the present call may take, if it has a limit."""
    if left := signal.getitimer(signal.ITIMER_PROF)[0]:
        signal.setitimer(signal.ITIMER_PROF, left + seconds)


def answer_calls() -> None:
    """The second process: answer calls from stdin, until it closes."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # the limit is lower already, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    with suppress(EOFError):
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


def _answer(name: str, arguments: tuple[Any, ...]) -> Any:
    module, _, function = name.partition(":")
    try:
        run = getattr(import_module(f"{__package__}.{module}"), function)
        signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)  # the signal ends the process
        return run(*arguments)
    except BadRecord as error:
        return error.with_traceback(None)
    except MemoryError:
        return BadRecord(_TOO_MUCH_MEMORY)
    except RecursionError:
        return BadRecord("its parts are nested too deeply")
    except Exception as error:  # a damaged file can fail anywhere in a parser
        cause = " ".join(str(error).split())[:100]
        return BadRecord(f"it cannot be read, and may be damaged ({type(error).__name__}: {cause})")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
