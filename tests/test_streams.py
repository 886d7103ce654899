"""No record is lost to a redirection, a full disk or a second run."""

import os
import select
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import EN2ZH, NCLS, ncls

from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.files import open_for_writing
from ncls_cli.store import Store


def run(line, **environment):
    Path("s").write_bytes(EN2ZH.read_bytes())
    line = line.replace("ncls", shlex.join(NCLS))
    env = {**os.environ, **environment}
    return subprocess.run(
        ["bash", "-c", line], capture_output=True, text=True, env=env, timeout=120
    )


@pytest.mark.parametrize(
    "line",
    [
        "ncls sample -n 1 --rest o s > o",
        "ncls rtt-filter --rejected o s > o",
        "ncls import --format jsonl s >> s",
        "ln s t; ncls segment < s >> t",
        "ncls report --field target --out p --sheet $PWD/p s",
    ],
)
def test_a_file_cannot_be_two_things(line):
    assert run(line).returncode == 2 and Path("s").read_bytes() == EN2ZH.read_bytes()


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "line",
    [
        "ncls segment s > /dev/full",
        "ulimit -f 1; head -n 1 s | ncls segment --unit char --text --field document - s > o",
        "ncls segment s >&-",
        "ncls segment <&-",
    ],
)
def test_a_stream_that_fails_is_one_line_and_exit_1(line, unbuffered):
    done = run(line, PYTHONUNBUFFERED=unbuffered)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr


def test_two_writers_of_one_file_do_not_mix():
    with open_for_writing(Path("o")) as first, open_for_writing(Path("o")) as second:
        first.write(b"first")
        second.write(b"second, longer")
    assert Path("o").read_bytes() == b"first" and [*Path().iterdir()] == [Path("o")]


def test_an_error_names_the_file_that_was_asked_for():
    stderr = ncls("sample", "-n", 1, "--rest", "/proc/rest.jsonl", EN2ZH, status=1).stderr
    assert "/proc/rest.jsonl: " in stderr and "partial" not in stderr


def test_a_slow_producer_of_csv_is_answered():
    command = [*NCLS, "import", "--format", "csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"id,document\n1,One.\n")
        process.stdin.flush()
        answered = select.select([process.stdout], [], [], 60)[0]
        process.stdin.close()
        assert answered and b"One." in process.stdout.readline()


def test_prepared_data_that_was_damaged_at_its_own_length_is_made_again():
    def make(folder):
        (folder / "ids").write_bytes(b"right")

    (Store(Path("store")).entry("tokens", 1, make) / "ids").write_bytes(b"wrong")
    assert (Store(Path("store")).entry("tokens", 1, make) / "ids").read_bytes() == b"right"


@pytest.mark.parametrize("model", ["digits", "starter"])
def test_weights_that_were_half_zeroed_are_refused(model, digits_model):
    folder = shutil.copytree(digits_model if model == "digits" else STARTER_FOLDER, Path("m"))
    data = (folder / "model.safetensors").read_bytes()
    (folder / "model.safetensors").write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    assert "checksum" in ncls("decode", "-m", folder, EN2ZH, status=1).stderr
