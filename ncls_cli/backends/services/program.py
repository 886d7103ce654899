"""A program that reads a line of text and writes a line of translation. No shell is involved."""

import shlex
import subprocess

from ncls_cli.backends.services.pool import BadReply
from ncls_cli.backends.settings import Job
from ncls_cli.errors import BadSetting, NclsError, require


class Program:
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

    def translate(self, texts: list[str], job: Job) -> list[str]:
        lines = "".join(f"{text}\n" for text in texts).encode()
        try:
            done = subprocess.run(
                self._arguments,
                input=lines,
                stdout=subprocess.PIPE,
                timeout=self._timeout,
                check=True,
            )
            reply = done.stdout.decode("utf-8-sig")
        except OSError as error:
            raise NclsError(f"{self.name} cannot be run: {error.strerror}") from None
        except subprocess.TimeoutExpired:
            raise NclsError(f"{self.name} timed out") from None
        except subprocess.CalledProcessError as error:
            raise NclsError(f"{self.name} failed with status {error.returncode}") from None
        except UnicodeDecodeError:
            raise BadReply("wrote text that is not UTF-8") from None
        return reply.removesuffix("\n").split("\n") if reply else []
