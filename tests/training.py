"""What the tests of `train` share."""

from pathlib import Path

import torch
from conftest import digit_records, ncls, write
from safetensors.torch import load_file

from ncls_cli.model.folder import open_folder
from ncls_cli.model.storage import load_model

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


def load_folder(folder="model", checkpoint=None):
    return load_model(open_folder(Path(folder), checkpoint))


def train(arguments="", stdin=DIGITS, status=0):
    return ncls(*TINY, *arguments.split(), stdin=stdin, status=status)


def mode_flags(mode):
    write(Path("pairs.jsonl"), digit_records(90, seed=3))
    return "--mode cls+mt --mt-data pairs.jsonl" if mode == "cls+mt" else f"--mode {mode}"


def assert_same_weights(one, other, tolerance=0):
    torch.testing.assert_close(load_file(one), load_file(other), atol=tolerance, rtol=0)
