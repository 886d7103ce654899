"""rtt-filter on stored round trips: python -m benchmarks.round_trip [RECORDS ...]

The records are made up, with the lengths of LCSTS: 100 characters a text and 18 a summary.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice

from ncls_cli.jsonl import Record, format_record

LCSTS_RECORDS = 2_400_591

_CHARACTERS = [chr(0x4E00 + offset) for offset in range(3000)]
_WORDS = ["city", "opens", "first", "night", "line", "market", "prices", "rise", "after", "report"]
_DISTINCT = 10_000  # nothing in the filter remembers a text, so these can come round again


def made_up(rng: random.Random) -> Iterator[Record]:
    for _ in range(_DISTINCT):
        summary = rng.choices(_CHARACTERS, k=rng.randint(10, 26))
        summary[rng.randrange(2, 8)] = rng.choice(["：", "，", "2015", "的"])
        noise = rng.uniform(0, 0.55)
        back = [rng.choice(_CHARACTERS) if rng.random() < noise else each for each in summary]
        yield {
            "document": "".join(rng.choices(_CHARACTERS, k=100)),
            "summary": "".join(summary),
            "target": " ".join(rng.choices(_WORDS, k=14)).capitalize() + ".",
            "back_translation": "".join(back) + "。",
        }


def measure(count: int) -> None:
    lines = [format_record(record) + b"\n" for record in made_up(random.Random(1))]
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        file.writelines(islice(cycle(lines), count))
        file.flush()
        start = time.perf_counter()
        command = [sys.executable, "-m", "ncls_cli", "rtt-filter", file.name]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit("rtt-filter failed")
    print(f"{count:,} records  {seconds:.1f} s  {usage.ru_maxrss / 1024:.0f} MB at most")


if __name__ == "__main__":
    for size in list(map(int, sys.argv[1:])) or [LCSTS_RECORDS // 10, LCSTS_RECORDS]:
        measure(size)
