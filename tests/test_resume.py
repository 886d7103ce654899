"""Whatever stops a run, its folder decodes, and the run goes on as if nothing had."""

import errno
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import NCLS, ROOT, digit_records, ncls, write
from training import DIGITS, MODES, TINY, assert_same_weights, load_folder, mode_flags, train

from ncls_cli.training.updates import Updater

SMALLEST = "--set width=8 --set encoder_layers=1 --set decoder_layers=1"


class Killed(BaseException):
    pass


def stop_at_update(monkeypatch, count):
    """Like a kill, this saves nothing on its way out."""
    update, calls = Updater.update, []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == count:
            raise Killed
        return update(*arguments)

    monkeypatch.setattr(Updater, "update", counted)


@pytest.mark.parametrize("mode", MODES)
def test_a_killed_and_resumed_run_equals_an_unbroken_one(mode, monkeypatch):
    monkeypatch.setattr("ncls_cli.model.hardware.count_workers", lambda _: 2)
    write(Path("valid.jsonl"), digit_records(4, seed=2))
    flags = f"{mode_flags(mode)} {SMALLEST} --set dropout=0.2 --set schedule=trapezoid --steps 14"
    flags += " --valid valid.jsonl --valid-every 4 --save-every 3 --max-target-length 20"
    whole = train(f"{flags} --out whole").records
    stop_at_update(monkeypatch, 11)
    with pytest.raises(Killed):
        train(flags)
    resumed = train(flags)
    assert "resuming model after step 9" in resumed.stderr
    assert resumed.records[-1]["loss"] == whole[-1]["loss"]
    for _ in range(2):
        for name in ("model", "state/training", "checkpoints/averaged", "checkpoints/best"):
            assert_same_weights(f"whole/{name}.safetensors", f"model/{name}.safetensors")
        assert [record["event"] for record in train(flags).records] == ["done"]


def test_more_steps_continue_a_finished_run():
    flags = f"{SMALLEST} --set dropout=0.2"
    train(f"{flags} --steps 9 --out whole")
    train(f"{flags} --steps 5")
    train(f"{flags} --steps 9")
    assert_same_weights("whole/model.safetensors", "model/model.safetensors")


def test_patience_is_remembered(monkeypatch):
    write(Path("valid.jsonl"), [{"document": "1 2", "target": "甲乙丙"}])
    flags = f"{SMALLEST} --valid valid.jsonl --valid-metric loss --valid-every 2 --patience 3"
    whole = train(f"{flags} --out whole").records[-1]
    stop_at_update(monkeypatch, whole["step"])
    with pytest.raises(Killed):
        train(flags)
    resumed = train(flags).records[-1]
    assert (resumed["reason"], resumed["step"]) == ("patience", whole["step"])


def test_changed_data_or_settings_are_refused_by_name():
    train("--steps 2")
    before = Path("model/model.safetensors").read_bytes()
    assert "seed was 1 and is now 7" in train("--steps 4 --seed 7", status=1).stderr
    assert "training data of cls changed" in train("--steps 4", DIGITS[1:], status=1).stderr
    train("--overwrite", stdin=b"not json", status=1)
    Path("model/state").rename("elsewhere")
    assert "--overwrite" in train("--steps 4", status=1).stderr
    assert Path("model/model.safetensors").read_bytes() == before
    assert train("--steps 1 --seed 7 --overwrite").records[-1]["step"] == 1
    assert Path("model/model.safetensors").read_bytes() != before


@pytest.mark.soak
@pytest.mark.parametrize("over_another", [False, True])
def test_a_crash_between_any_two_changes_to_the_folder_loses_nothing(monkeypatch, over_another):
    """The folder is copied before each rename and removal. Each copy is what a kill would leave."""
    flags = f"{SMALLEST} --steps 3 --save-every 1 --valid-every 2 --set average=1"
    flags += " --source-unit word --target-unit char --data-cache cache"
    train(f"{flags} --out whole")
    if over_another:
        train(f"{SMALLEST} --steps 1 --set width=16 --data-cache cache", digit_records(9, seed=5))
    copies = []

    def copying(change):
        def first_copy(path, *arguments, **options):
            if str(path).startswith("model") and Path(path).exists():
                copies.append(shutil.copytree("model", f"crash-{len(copies)}"))
            return change(path, *arguments, **options)

        return first_copy

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, copying(getattr(os, name)))
        train(flags + " --overwrite" * over_another)
    assert len(copies) > 20
    has_had_a_model = over_another
    for copy in map(Path, copies):
        if has_had_a_model := has_had_a_model or (copy / "config.json").exists():
            load_folder(copy)
        untouched = over_another and (copy / "state/step-1.safetensors").exists()
        train(f"{flags} --out {copy}" + " --overwrite" * untouched)
        assert_same_weights("whole/model.safetensors", copy / "model.safetensors")
        assert load_folder(copy).network.config.width == 8


@pytest.mark.parametrize("failing", range(8))
def test_a_full_disk_keeps_the_last_good_checkpoint(monkeypatch, failing):
    flags = f"{SMALLEST} --valid-every 2 --source-unit word --target-unit word --data-cache cache"
    train(f"{flags} --steps 2")
    write_bytes, writes = Path.write_bytes, []

    def filling(path, contents):
        writes.append(path)
        if len(writes) <= failing:
            return write_bytes(path, contents)
        write_bytes(path, contents[: len(contents) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        assert "No space left" in train(f"{flags} --steps 6", status=1).stderr
    assert not list(Path("model").rglob("*.partial"))
    load_folder("model")
    assert f"after step {2 if failing < 5 else 4}\n" in train(f"{flags} --steps 6").stderr


@pytest.mark.parametrize(
    "number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.soak)]
)
def test_a_signal_saves_and_a_second_run_is_kept_out(number):
    command = [*NCLS, *TINY, "--steps", "1000000", write(Path("data.jsonl"), DIGITS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            assert "another ncls train" in train(status=1).stderr
        finally:
            process.send_signal(number)
        stdout, stderr = process.communicate()
    assert process.returncode == 128 + number and b"Traceback" not in stderr
    last = json.loads(stdout.splitlines()[-1])
    assert last["event"] == "interrupted"
    assert len(ncls("decode", stdin=DIGITS[:2]).outputs) == 2
    assert f"after step {last['step']}\n" in train(f"--steps {last['step'] + 1}").stderr


@pytest.mark.soak
def test_fifty_kills_at_random_moments():
    command = [NCLS[0], ROOT / "tests" / "kill_repeatedly.py", write(Path("data.jsonl"), DIGITS)]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert found["kills"] == 50 and found["during_a_save"] > 0
    assert_same_weights("whole/model.safetensors", "model/model.safetensors")
