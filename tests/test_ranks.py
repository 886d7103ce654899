"""Two CPU ranks on loopback."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from conftest import digit_records, ncls, write
from safetensors.torch import load_file
from training import DIGITS, TINY, mode_flags

from ncls_cli.errors import NclsError
from ncls_cli.store import Store
from ncls_cli.training.ranks import join_ranks

ENVIRONMENT = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}

# Several commands in each rank, because starting one takes seconds.
IN_TURN = """
import json, sys, torch
from ncls_cli.commands import main
from ncls_cli.training import ranks
ranks._BUCKET_BYTES = 20_000  # several, as in a model of a real size
torch.distributed.init_process_group("gloo")
torch.distributed.init_process_group = torch.distributed.destroy_process_group = lambda *a, **k: 0
for arguments in json.loads(sys.argv[1]):
    main(arguments, standalone_mode=False)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def torchrun(*arguments):
    where = ["--master-addr", "127.0.0.1", "--master-port", free_port(), "--nproc-per-node", "2"]
    command = [sys.executable, "-m", "torch.distributed.run", *where, *arguments]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


def start_ranks(*arguments):
    """With no launcher to end the survivor, as when the ranks are on two machines."""
    shared = {
        **ENVIRONMENT,
        "WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": free_port(),
    }
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "ncls_cli", *TINY, "--device", "cpu", *arguments]
    return [subprocess.Popen(command, env={**shared, "RANK": r}, text=True, **pipes) for r in "01"]


def finish(ranks):
    try:
        return [rank.communicate(timeout=120) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()


def test_in_every_kind_of_task_two_ranks_have_the_gradients_of_one(checkpoint):
    """At a negligible rate, Adam's first moment is a running mean of the gradients themselves."""
    lone = {key: " ".join("0123456789" * 11) for key in ("document", "summary", "target")}
    write(Path("data.jsonl"), [*DIGITS[:50], lone])  # its batch leaves rank 1 no row
    write(Path("valid.jsonl"), digit_records(4, seed=2))
    common = "data.jsonl --valid valid.jsonl --steps 8 --device cpu --optimizer adam"
    common += " --learning-rate 1e-9 --set clip_norm=0 --set initialization=xavier"
    common += " --source-unit word --target-unit word"
    flags = {mode: f"{common} {mode_flags(mode)}" for mode in ("cls+ms", "cls+mt")}
    flags["copy"] = f"{flags['cls+mt']} --copy"
    commands = {mode: [*TINY, *flags[mode].split()] for mode in flags}
    commands["fine-tuning"] = [
        *("train", "data.jsonl", "--init", str(checkpoint("marian")), "--mode", "cls+ms"),
        *("--steps", "2", "--precision", "fp32", "--device", "cpu"),
        *("--learning-rate", "1e-9", "--set", "dropout=0"),
    ]
    Path("in_turn.py").write_text(IN_TURN)
    in_turn = [[*command, "--out", f"two/{name}"] for name, command in commands.items()]
    done = torchrun("in_turn.py", json.dumps(in_turn))
    assert done.stdout.count('"done"') == done.stderr.count("on 2 cpu ranks") == len(commands)
    for name, command in commands.items():
        ncls(*command, "--out", f"one/{name}")
        one, two = (load_file(f"{n}/{name}/state/training.safetensors") for n in ("one", "two"))
        least = 1e-3 if name == "fine-tuning" else 1e-2
        assert max(one[key].abs().max() for key in one if key.endswith("exp_avg")) > least
        torch.testing.assert_close(two, one, atol=1e-5, rtol=1e-4)


@pytest.mark.soak
def test_a_killed_rank_ends_the_job_and_it_resumes_exactly():
    data = write(Path("data.jsonl"), DIGITS)
    flags = [str(data), *mode_flags("cls+mt").split(), "--save-every", "3", "--set", "dropout=0.2"]
    ranks = start_ranks(*flags, "--steps", "1000000")
    ranks[0].stdout.readline()
    ranks[1].kill()
    (_, stderr), (follower_stdout, _) = finish(ranks)
    assert ranks[0].returncode == 1 and "another rank" in stderr and "Traceback" not in stderr
    assert not follower_stdout

    ranks = start_ranks(*flags, "--steps", "1000000")
    ranks[0].stdout.readline()
    ranks[1].terminate()  # one machine's notice reaches rank 0, which saves
    (stdout, stderr), _ = finish(ranks)
    last = json.loads(stdout.splitlines()[-1])
    assert last["event"] == "interrupted" and "resuming" in stderr
    assert [rank.returncode for rank in ranks] == [128 + signal.SIGTERM] * 2

    steps = ["--device", "cpu", "--steps", str(last["step"])]
    torchrun("-m", "ncls_cli", *TINY, *flags, *steps, "--out", "whole")
    whole, resumed = (load_file(f"{name}/model.safetensors") for name in ("whole", "model"))
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
    ncls(*TINY, *flags, "--steps", last["step"] + 1)  # and on any other number of ranks


def test_stdin_is_refused_with_the_reason():
    ranks = start_ranks()
    assert all("would each get a part of stdin" in stderr for _, stderr in finish(ranks))
    assert [rank.returncode for rank in ranks] == [2, 2] and not Path("model").exists()


def test_another_rank_writes_nothing_and_says_what_it_lacks():
    with pytest.raises(NclsError, match="file system that they share"):
        Store(Path("elsewhere"), writable=False).entry("texts", [1], print)
    assert not Path("elsewhere").exists()


def test_idle_gpus_earn_advice(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr("ncls_cli.training.ranks.log", logging.getLogger("test"))
    with caplog.at_level("INFO"), join_ranks("cuda"):
        assert "--nproc-per-node 4 -m ncls_cli train" in caplog.text
