import json
import os
import random
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner
from filelock import FileLock
from hypothesis import settings
from loopback import Service

from ncls_cli.commands import main
from ncls_cli.records import Source

if not os.environ.get("NCLS_TEST_DOWNLOADS"):
    os.environ["HF_HUB_OFFLINE"] = "1"
    # The tests run in a process for each core. Those of several workers ask for them.
    os.environ["OMP_NUM_THREADS"] = "1"

# A background job ignores Ctrl-C, and so would the commands that tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
EN2ZH = ROOT / "examples" / "en2zh.jsonl"
ZH2EN = ROOT / "examples" / "zh2en.jsonl"
NCLS = [sys.executable, "-m", "ncls_cli"]
KEY = "made-up-key-4711"


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def records(self):
        return [json.loads(line) for line in self.stdout.split("\n") if line]

    @property
    def outputs(self):
        return [record["output"] for record in self.records]


def jsonl(records):
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return lines.encode("utf-8", "backslashreplace")


def write(path, records):
    path.write_bytes(jsonl(records))
    return path


def read(path):
    return list(Source([str(path)]).read(dict))


def ncls(*arguments, stdin=b"", status=0):
    """Run a command in this process. A traceback fails the test, even with no status to expect."""
    data = stdin if isinstance(stdin, bytes) else jsonl(stdin)
    result = CliRunner().invoke(main, list(map(str, arguments)), data, catch_exceptions=False)
    assert status in (result.exit_code, None), result.stderr
    return Result(result.exit_code, result.stdout, result.stderr)


def shell(script):
    """Run lines as a user would, with `ncls` on the path and examples/ at hand. Returns stdout."""
    if not Path("examples").exists():
        Path("examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PATH": path})
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def real_data(name):
    """The path of a public corpus that the project does not ship."""
    path = Path(os.environ.get("NCLS_TEST_DATA", "/nonexistent")) / f"{name}.jsonl.xz"
    if not path.exists():
        pytest.skip(f"NCLS_TEST_DATA has no {path.name}")
    return path


def digit_records(count, seed):
    """`summary` copies the digits, and `target` sorts them and writes them in Chinese."""
    rng = random.Random(seed)
    records = []
    for _ in range(count):
        digits = rng.sample("0123456789", rng.randint(3, 6))
        target = "".join("零一二三四五六七八九"[int(digit)] for digit in sorted(digits))
        text = " ".join(digits)
        records.append({"document": text, "summary": text, "target": target})
    return records


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NCLS_MODEL", raising=False)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["NCLS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def digits_model(tmp_path_factory):
    """It is slow to train, so all the processes of a parallel run share one."""
    own = tmp_path_factory.getbasetemp()
    root = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    folder, finished = root / "digits" / "model", root / "digits.done"
    with FileLock(root / "digits.lock"):
        if not finished.exists():
            ncls(
                *("train", "--preset", "tiny", "--mode", "cls+ms", "--out", folder, "--steps", 160),
                *("--source-unit", "word", "--target-unit", "char", "--batch-tokens", 384),
                *("--set", "schedule=trapezoid"),
                stdin=digit_records(4000, seed=1),
            )
            finished.touch()
    return folder


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    return torch.device(request.param)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """The folder of a small random transformers checkpoint, by its family."""
    from checkpoints import save_checkpoint

    root = tmp_path_factory.mktemp("checkpoints")
    return cache(
        lambda family, rough=True: save_checkpoint(family, root / f"{family}-{rough}", rough)
    )


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    monkeypatch.setenv("NCLS_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("ncls_cli.backends.services.http._FIRST_WAIT_SECONDS", 0.001)
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()
