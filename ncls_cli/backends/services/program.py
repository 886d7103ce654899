"""A program that reads a line of text and writes a line of translation. No shell is involved."""

import atexit
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from select import select
from typing import IO

from ncls_cli.backends.instructions import BadReply
from ncls_cli.backends.routing import Route
from ncls_cli.backends.services.pool import Service
from ncls_cli.errors import BadSetting, NclsError, require
from ncls_cli.lines import without_escapes

_MOST_GROWTH, _SPARE_BYTES = 20, 2**20  # of the output, over the input
_NO_LIMIT_SECONDS = 10**8


def program_files(name: str) -> list[Path]:
    """The program of a cmd:, and whatever its arguments may name, such as a script or a model."""
    program, *arguments = shlex.split(name.removeprefix("cmd:"))
    values = [each.partition("=")[2] for each in arguments if "=" in each]
    paths = map(Path, [shutil.which(program) or program, *arguments, *values])
    return [path for path in paths if path.suffix != ".log"]


class Program(Service):
    """It is run once for each batch, since one that buffers its output would hang a dialogue."""

    max_characters = 2**22

    def __init__(self, command: str, batch_size: int | None, timeout: float | None) -> None:
        try:
            self._arguments = shlex.split(command)
        except ValueError as error:
            raise BadSetting(f"cannot read the command after cmd: ({error})") from None
        require(bool(self._arguments), "name a program, as in cmd:COMMAND")
        self.name = f"cmd:{self._arguments[0]}"
        self.max_texts = batch_size or 1024
        self._timeout = timeout

    def answer(self, texts: list[str], route: Route) -> list[str]:
        lines = "".join(f"{text}\n" for text in texts).encode()
        try:
            reply = self._run(lines).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise BadReply("wrote text that is not UTF-8") from None
        replies = reply.removesuffix("\n").split("\n") if reply else []
        return [each if each in texts else without_escapes(each) for each in replies]

    def _run(self, lines: bytes) -> bytes:
        deadline = time.monotonic() + (self._timeout or _NO_LIMIT_SECONDS)
        most = _SPARE_BYTES + _MOST_GROWTH * len(lines)
        with tempfile.TemporaryFile() as source, self._started(source, lines) as process:
            assert process.stdout
            output = bytearray()
            try:
                while select([process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                    if not (piece := process.stdout.read(2**16)):
                        break
                    output += piece
                    if len(output) > most:
                        raise NclsError(
                            f"{self.name} was stopped, because it wrote far more text than a "
                            "translation needs"
                        )
                    if time.monotonic() > deadline:
                        break
                status = process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                raise NclsError(f"{self.name} timed out; allow it longer with --timeout") from None
        if status:
            raise NclsError(f"{self.name} failed with status {status}")
        return bytes(output)

    @contextmanager
    def _started(self, source: IO[bytes], lines: bytes) -> Iterator[subprocess.Popen[bytes]]:
        """In a process group of its own, so that its children end when it does, or when we do."""
        source.write(lines)
        source.seek(0)
        try:
            process = subprocess.Popen(
                self._arguments, 0, stdin=source, stdout=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            raise NclsError(f"{self.name} cannot be run: {error.strerror}") from None

        def end() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

        atexit.register(end)
        with process:
            try:
                yield process
            finally:
                end()
                atexit.unregister(end)
