"""Preparing a corpus the size of Zh2EnSum: python -m benchmarks.scale [RECORDS ...]

The records are made up, with the lengths of LCSTS. Their words follow Zipf's law with no last rank,
so new ones keep coming, as they do in real text.
"""

import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from benchmarks.text import NCLS
from ncls_cli.jsonl import Record
from ncls_cli.records import write_records

ZH2ENSUM_RECORDS = 1_699_713

_CHINESE = "".join(chr(0x4E00 + offset) for offset in range(3000))
_ENGLISH = tuple(first + second for first in "bcdfghklmnprstvw" for second in "aeiou")
# The smallest network, so that the memory is the data's and not the model's.
_TRAIN = ["train", "--preset", "tiny", "--mode", "cls+ms", "--device", "cpu"]
_TRAIN += ["--set", "source_vocab_size=32000", "--set", "target_vocab_size=32000"]
_TRAIN += ["--set", "max_source_length=200", "--set", "log_every=1", "--steps", "1000000"]


@lru_cache(maxsize=2**20)
def _spell(rank: int, letters: str | tuple[str, ...]) -> str:
    rest, last = divmod(rank, len(letters))
    return letters[last] + (_spell(rest, letters) if rest else "")


def made_up(count: int) -> Iterator[Record]:
    rng = np.random.default_rng(1)

    def words(number: int, letters: str | tuple[str, ...]) -> list[str]:
        return [_spell(rank, letters) for rank in (rng.zipf(1.2, number) % 10**9).tolist()]

    for _ in range(count):
        yield {
            "document": "，".join("".join(words(16, _CHINESE)) for _ in range(5)) + "。",
            "summary": "".join(words(14, _CHINESE)),
            "target": " ".join(words(14, _ENGLISH)).capitalize() + ".",
        }


def _megabytes(process: int) -> float:
    """Resident memory with that of its children, the mapped files included."""
    with suppress(OSError, IndexError):  # it may have ended
        own = int(Path(f"/proc/{process}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
        threads = Path(f"/proc/{process}/task").glob("*/children")
        return own + sum(_megabytes(int(c)) for path in threads for c in path.read_text().split())
    return 0.0


def measure(name: str, *arguments: str | Path) -> None:
    """Until the command ends, or reports its first update."""
    with tempfile.NamedTemporaryFile() as output:
        start, peak, trained = time.perf_counter(), 0.0, False
        child = subprocess.Popen([*NCLS, *map(str, arguments)], stdout=output)
        while child.poll() is None and not trained:
            time.sleep(0.1)
            peak = max(peak, _megabytes(child.pid))
            first, ended, _ = Path(output.name).read_bytes().partition(b"\n")
            trained = bool(ended) and json.loads(first).get("event") == "train"
        seconds = time.perf_counter() - start
        if trained:
            child.send_signal(signal.SIGTERM)  # it saves, for the restart
        if child.wait() and not trained:
            sys.exit(f"{name} failed")
    print(f"  {name:24} {seconds:6.1f} s {peak:6.0f} MB", flush=True)


if __name__ == "__main__":
    for size in list(map(int, sys.argv[1:])) or [ZH2ENSUM_RECORDS // 10, ZH2ENSUM_RECORDS]:
        with tempfile.TemporaryDirectory() as folder:
            corpus = Path(folder, "corpus.jsonl")
            with corpus.open("wb") as stream:
                write_records(made_up(size), stream)
            print(f"{size:,} records, {corpus.stat().st_size / 2**20:.0f} MB", flush=True)
            folders = "--out", Path(folder, "model"), "--data-cache", Path(folder, "prepared")
            for run in ("train, first update", "train, restarted"):
                measure(run, *_TRAIN, *folders, corpus)
            measure("vocab, subwords", "vocab", "--unit", "subword", "--size", "100000", corpus)
            english = "--size", "100000", "--field", "target"
            measure("vocab, English words", "vocab", "--unit", "word", *english, corpus)
