"""The most int8 operations a second that all the cores can do. Run by `process.measure`."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed.process import CORES, answer
from ncls_cli.jsonl import Record
from ncls_cli.model.compiled.library import chosen_library

_ROUNDS = 10_000_000


def peak() -> Record:
    speeds = [0.0]
    with ThreadPoolExecutor(CORES) as pool:
        while (library := chosen_library()) and len(speeds) <= 5:
            start = time.perf_counter()
            operations = sum(pool.map(library.ncls_peak, [_ROUNDS] * CORES))
            speeds.append(operations / (time.perf_counter() - start))
    return {"speed": max(speeds)}


if __name__ == "__main__":
    answer(peak)
