"""The command lines of docs/scale.md, run as they are written there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EN2ZH, ROOT, ncls, read, write

BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "scale.md").read_text(), re.DOTALL)
SERIAL = {
    "decode": ["decode", "-m", "starter"],
    "rtt-filter": ["rtt-filter", "--forward", "starter", "--backward", "starter"],
}


def run(block, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PARALLEL_HOME": str(Path.cwd()), **variables}
    subprocess.run(["bash", "-e", "-o", "pipefail", "-c", block], env=environment, check=True)


def block_with(*words):
    (block,) = (block for block in BLOCKS if all(word in block for word in words))
    return block


@pytest.fixture
def records():
    records = [{key: r[key] for key in ("document", "summary")} for r in read(EN2ZH)[:9]]
    write(Path("in.jsonl"), records)
    return records


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
@pytest.mark.parametrize("command", SERIAL)
def test_gnu_parallel_writes_what_one_process_does(command, records):
    run(block_with("parallel ", command).replace("-N 5000", "-N 5"))
    expected = ncls(*SERIAL[command], stdin=records).records
    assert read("out.jsonl") == expected != []


def test_a_slurm_array_writes_what_one_process_does(records):
    split, _, join = block_with("sbatch").replace("l/100", "l/2").strip().split("\n")
    run(split)
    for task in "01":
        run(block_with("#SBATCH"), SLURM_ARRAY_TASK_ID=task)
    run(join)
    assert read("out.jsonl") == ncls(*SERIAL["decode"], stdin=records).records
