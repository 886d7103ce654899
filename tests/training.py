"""What the tests of `train` share."""

from pathlib import Path

import torch
from conftest import digit_records, ncls, write
from safetensors.torch import load_file

DIGITS = digit_records(120, seed=1)
TINY = ["train", "--preset", "tiny", "--batch-tokens", "200", "--precision", "fp32"]
TINY += ["--device", "cpu"]  # many tests compare bits, and a GPU's sums come in any order
MODES = {
    "tncls": {"cls"},
    "cls+ms": {"cls", "ms"},
    "cls+mt": {"cls", "mt"},
    "ms": {"ms"},
    "mt": {"mt"},
}


def train(arguments="", stdin=DIGITS, status=0):
    return ncls(*TINY, *arguments.split(), stdin=stdin, status=status)


def mode_flags(mode):
    write(Path("pairs.jsonl"), digit_records(90, seed=3))
    return f"--mode {mode}" + " --mt-data pairs.jsonl" * (mode == "cls+mt")


def assert_same_weights(one, other, tolerance=0):
    torch.testing.assert_close(load_file(one), load_file(other), atol=tolerance, rtol=0)
