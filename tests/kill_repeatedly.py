"""Kill a run 50 times, decode after each, and then finish it beside an unbroken one.

Each run is a fork of this process, so that torch is imported once. On one thread, that is safe.
"""

import json
import os
import random
import signal
import sys
import time
from pathlib import Path

import torch
import torch._dynamo  # an optimizer imports it, which takes a second
from conftest import ncls

from ncls_cli.commands import main
from ncls_cli.training import startup  # noqa: F401
from ncls_cli.training.checkpoints import SavedState

torch.set_num_threads(1)
TRAIN = [
    *("train", sys.argv[1], "--preset", "tiny", "--mode", "cls+ms", "--device", "cpu"),
    *("--batch-tokens", "30", "--source-unit", "word", "--target-unit", "char"),
    *("--save-every", "1", "--valid-every", "3", "--set", "log_every=1", "--set", "dropout=0.2"),
    *("--set", "width=8", "--set", "encoder_layers=1", "--set", "decoder_layers=1"),
    *("--set", "schedule=trapezoid", "--set", "cooldown=0", "--set", "warmup_steps=0"),
]


def run_and_kill(rng):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.dup2(writing, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            main([*TRAIN, "--steps", "1000000"])
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as progress:
        assert progress.readline(), "the run did not resume"
        start = time.monotonic()
        progress.readline()  # so a save has been made, and we know how long a round takes
        time.sleep(rng.uniform(0, time.monotonic() - start))
        os.kill(child, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


rng, kills, during_a_save, step = random.Random(1), 0, 0, 0
for _ in range(50):
    kills += run_and_kill(rng)
    during_a_save += any(Path("model").rglob("*.partial"))
    decoded = ncls("decode", "--max-length", 3, "--device", "cpu", stdin=[{"document": "1 2"}])
    before, step = step, SavedState(Path("model")).progress.step
    assert len(decoded.outputs) == 1 and step > before
for folder in ("model", "whole"):
    ncls(*TRAIN, "--steps", step + 1, "--out", folder)
print(json.dumps({"kills": kills, "during_a_save": during_a_save}))
