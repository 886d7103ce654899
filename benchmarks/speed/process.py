"""Every measurement has a process of its own, so that its memory and its threads are its own."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ncls_cli.jsonl import Record

CORES = len(os.sched_getaffinity(0))


def measure(module: str, environment: dict[str, str] | None = None, /, **arguments: Any) -> Record:
    command = [sys.executable, "-m", f"{__package__}.{module}", json.dumps(arguments, default=str)]
    variables = os.environ | (environment or {})
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, env=variables).stdout
    return json.loads(output.splitlines()[-1])


def answer(function: Callable[..., Record]) -> None:
    """The child's side of `measure`."""
    figures = function(**json.loads(sys.argv[1]))
    print(json.dumps({**figures, "megabytes": peak_megabytes()}))


def peak_megabytes() -> float:
    """getrusage would count the parent's memory at the time of the fork."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
