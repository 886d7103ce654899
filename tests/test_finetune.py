"""train --init, from pretrained checkpoints and from our own models."""

import shutil
from functools import cache
from itertools import cycle
from pathlib import Path

import pytest
from checkpoints import FAMILIES
from conftest import digit_records, ncls, write

from ncls_cli.training.plan import MODES

RECORDS = [
    {"document": "We prune attention heads.", "summary": "Pruning heads", "target": "剪枝注意力头"},
    {"document": "A graph network predicts traffic.", "summary": "A graph", "target": "图网络"},
]
PAIRS = [{"document": "a network", "target": "网络"}, {"document": "traffic", "target": "交通"}]
FP32 = ("--precision", "fp32", "--device", "cpu")
STILL = ("--steps", 1, "--learning-rate", 1e-12)


def train(parent, mode, *flags, records=RECORDS, status=0):
    pairs = ["--mt-data", write(Path("pairs.jsonl"), PAIRS)] if mode == "cls+mt" else []
    arguments = ("--init", parent, "--mode", mode, *pairs, *FP32, *flags)
    return ncls("train", *arguments, stdin=PAIRS if mode == "mt" else records, status=status)


def decode(model, records, *flags):
    return ncls("decode", "-m", model, "--unconstrained", *FP32, *flags, stdin=records).outputs


@pytest.mark.parametrize(("mode", "family"), list(zip(MODES, cycle(FAMILIES))))
def test_every_mode_and_every_family_learns(checkpoint, family, mode, tmp_path):
    parent = shutil.copytree(checkpoint(family, rough=False), tmp_path / "parent")
    quick = ("--optimizer", "muon", "--learning-rate", 0.015, "--set", "dropout=0")
    train(parent, mode, "--steps", 40 * len(MODES[mode]), *quick)
    shutil.rmtree(parent)  # the new folder is self-contained
    for kind in (kind for group in MODES[mode] for kind in group):
        records = PAIRS if kind == "mt" else RECORDS
        expected = [record["summary" if kind == "ms" else "target"] for record in records]
        assert decode("model", records, "--task", kind, "--beam", 1) == expected


@pytest.mark.parametrize("family", FAMILIES)
def test_fine_tuning_starts_from_the_checkpoint(checkpoint, family):
    train(checkpoint(family), "mt", *STILL)
    lengths = ("--min-length", 2, "--max-length", 12)
    assert decode("model", PAIRS, *lengths) == decode(checkpoint(family), PAIRS, *lengths)


@pytest.mark.parametrize(("mode", "task"), [("tncls", "cls"), ("ms", "ms"), ("cls+ms", "ms")])
def test_each_task_starts_from_the_decoder_most_like_it(digits_model, mode, task):
    records = digit_records(20, seed=5)
    train(digits_model, mode, *STILL, records=records)
    assert decode("model", records, "--task", task) == decode(digits_model, records, "--task", task)


SHORT_SEARCH = ("--beam", 1, "--min-length", 1, "--max-length", 20, "--no-repeat-ngram", 0)


@cache
def starters_outputs(kind):
    return decode("starter", PAIRS, "--task", kind, *SHORT_SEARCH)


@pytest.mark.parametrize(("mode", "flags"), [("cls+ms", []), ("cls+mt", ["--share-decoder"])])
def test_starter_keeps_what_it_knows(mode, flags):
    train("starter", mode, *STILL, *flags)
    for kind in (kind for group in MODES[mode] for kind in group):
        assert decode("model", PAIRS, "--task", kind, *SHORT_SEARCH) == starters_outputs(kind)


@pytest.mark.parametrize("shared", [[], ["--share-decoder"]])
def test_a_fine_tuning_resumes_exactly_without_its_parent(checkpoint, tmp_path, shared):
    parent = shutil.copytree(checkpoint("marian"), tmp_path / "parent")
    flags = ("--set", "schedule=noam", *shared)
    train(parent, "cls+ms", *flags, "--steps", 6, "--out", "whole")
    train(parent, "cls+ms", *flags, "--steps", 3, "--out", "parts")
    shutil.rmtree(parent)
    train(parent, "cls+ms", *flags, "--steps", 6, "--out", "parts")
    whole, parts = (Path(name, "model.safetensors").read_bytes() for name in ("whole", "parts"))
    assert whole == parts


def test_what_cannot_be_fine_tuned_is_refused(checkpoint):
    assert (
        "not one of bart, m2m_100, marian, mbart" in train(checkpoint("t5"), "ms", status=1).stderr
    )
    refused = train(checkpoint("bart"), "ms", "--source-unit", "char", status=2)
    assert "comes from the --init model" in refused.stderr
    assert "is a service" in train("google", "ms", status=1).stderr


def test_the_parent_is_not_overwritten_unasked(digits_model):
    shutil.copytree(digits_model, "model")
    before = Path("model/model.safetensors").read_bytes()
    assert "another --out" in train("model", "tncls", records=digit_records(9, 1), status=1).stderr
    assert Path("model/model.safetensors").read_bytes() == before
