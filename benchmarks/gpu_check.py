"""All that should be tried on a GPU, offline and within ten minutes: python -m benchmarks.gpu_check

Every step is a process with a time limit. One that fails is reported, and the others still run.
"""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from benchmarks.text import EXAMPLES, NCLS, ROOT

PYTHON = shlex.quote(sys.executable)


@dataclass
class Step:
    name: str
    seconds: int  # at most
    script: str
    passes: Callable[[str], bool]  # by its output

    def run(self) -> tuple[bool, str]:
        """Whether it passed, and its section of the report."""
        start = time.monotonic()
        with subprocess.Popen(
            ["bash", "-e", "-o", "pipefail", "-c", self.script],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=ROOT,
            env=os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONUNBUFFERED": "1"},
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=self.seconds)[0]
            except (subprocess.TimeoutExpired, KeyboardInterrupt) as error:
                os.killpg(process.pid, signal.SIGKILL)
                if isinstance(error, KeyboardInterrupt):
                    raise
                output = f"{process.communicate()[0]}\nstopped after {self.seconds} s"
        passed = process.returncode == 0 and self.passes(output)
        verdict = f"{'passed' if passed else 'FAILED'} in {time.monotonic() - start:.0f} s"
        print(f"{self.name}: {verdict}", flush=True)
        return passed, f"## {self.name}: {verdict}\n\n```\n{output.strip()}\n```\n"


def resumed_and_learned(output: str) -> bool:
    events = [json.loads(line) for line in output.splitlines() if line.startswith('{"event"')]
    updates = [event for event in events if event["event"] == "train"]
    in_order = [event["step"] for event in updates] == [10, 20, 30, 40]  # none was made twice
    return in_order and updates[-1]["loss"] < updates[0]["loss"] and '"rouge1"' in output


def timed_both_shapes(output: str) -> bool:
    return output.count("ncls bf16") + output.count("ncls fp32") == 2


def steps(device: str, folder: Path) -> list[Step]:
    ncls, examples, model = shlex.join(NCLS), shlex.quote(EXAMPLES), shlex.quote(str(folder))
    train = f"{ncls} train {examples} --preset tiny --copy --set log_every=10 --out {model}"
    training = [f"{train} --device {device} --steps {count}" for count in (20, 40)]
    training.append(f"{ncls} decode -m {model} --device {device} {examples} | {ncls} score")
    tests = f"{PYTHON} -m pytest -q -k 'cuda or test_gpu_paths'"
    bench = f"{PYTHON} -m benchmarks.speed --repeats 1"
    return [
        Step("CUDA tests", 130, tests, lambda output: " passed" in output),
        Step("Training, resuming and decoding", 70, "\n".join(training), resumed_and_learned),
        Step("Decoding speed", 240, f"{bench} shapes", timed_both_shapes),
        Step("Training speed", 140, f"{bench} training", lambda output: "  fp32 " in output),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device", default="cuda", help="cpu rehearses it on a machine with no GPU"
    )
    parser.add_argument("--out", type=Path, default=Path("runs/gpu-check.md"))
    options = parser.parse_args()
    if options.device != "cpu" and not torch.cuda.is_available():
        sys.exit(
            f"torch {torch.__version__} sees no GPU; DEVICE=cpu rehearses the check without one"
        )
    hardware = "No GPU: a rehearsal" if options.device == "cpu" else torch.cuda.get_device_name()
    with tempfile.TemporaryDirectory() as folder:
        results = [step.run() for step in steps(options.device, Path(folder) / "model")]
    heading = (
        f"# GPU check\n\n{hardware}, torch {torch.__version__}, Python {sys.version.split()[0]}\n"
    )
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text("\n".join([heading, *(section for _, section in results)]), "utf-8")
    print(f"wrote {options.out}")
    sys.exit(not all(passed for passed, _ in results))


if __name__ == "__main__":
    main()
