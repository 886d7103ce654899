"""`ncls serve` against `ncls summarize`, on the same articles: make bench-serve

It exits 1 if their outputs differ. Start-up is left out of both, and the clients share the machine.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ncls_cli.jsonl import Record, format_record
from ncls_cli.records import Source
from ncls_cli.text.sentences import split_sentences

_NCLS, _MODEL = [sys.executable, "-m", "ncls_cli"], ["--translator", "starter"]
_CLIENTS, _MEMORY_READINGS = 16, 10


class Run(NamedTuple):
    records: list[Record]
    seconds: float
    processor_seconds: float
    latencies: Sequence[float] = ()


def summarize(articles: Sequence[Record]) -> Run:
    lines = b"".join(format_record(each) + b"\n" for each in articles)
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([*_NCLS, "summarize", *_MODEL], input=lines, capture_output=True)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if done.returncode:
        sys.exit(done.stderr.decode())
    return Run(list(map(json.loads, done.stdout.splitlines())), seconds, used)


class Server(NamedTuple):
    pid: int
    port: int

    def ask(self, articles: Sequence[Record], clients: int) -> Run:
        """Each client sends an article, and waits for its answer before it sends the next."""
        own = threading.local()

        def post(article: Record) -> tuple[Record, float]:
            if not hasattr(own, "connection"):
                own.connection = HTTPConnection("127.0.0.1", self.port)
            sent = time.perf_counter()
            own.connection.request("POST", "/v1/summarize", format_record({"records": [article]}))
            (record,) = json.load(own.connection.getresponse())["records"]
            return record, time.perf_counter() - sent

        before, started = self.processor_seconds(), time.perf_counter()
        with ThreadPoolExecutor(clients) as threads:
            records, latencies = zip(*threads.map(post, articles), strict=True)
        seconds = time.perf_counter() - started
        return Run(list(records), seconds, self.processor_seconds() - before, latencies)

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) // 1024


@contextmanager
def serving() -> Iterator[Server]:
    command = [*_NCLS, "serve", "--port", "0", *_MODEL]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            said = ""
            while not (found := re.search(r"listening on .*:(\d+)", said)):
                if not (line := process.stderr.readline()):
                    sys.exit(said)
                said += line
            yield Server(process.pid, int(found[1]))
        finally:
            process.terminate()


def report_speed(articles: list[Record]) -> None:
    start_up, whole = summarize(articles[:1]), summarize(articles)
    seconds = whole.seconds - start_up.seconds
    used = whole.processor_seconds - start_up.processor_seconds
    command = Run(whole.records[1:], seconds, used)
    with serving() as server:
        server.ask(articles[:1], 1)
        loaded = server.ask(articles[1:], _CLIENTS)
        alone = server.ask(articles[1 : len(articles) // 4 + 1], 1)
    print("| | Articles a second | Processor ms an article | Median ms | 99th percentile ms |")
    print("|---|--:|--:|--:|--:|")
    runs = {"`summarize`": command, f"`serve`, {_CLIENTS} clients": loaded, "`serve`, 1": alone}
    for name, run in runs.items():
        count = len(run.records)
        cells = [f"{count / run.seconds:.1f}", f"{1000 * run.processor_seconds / count:.0f}"]
        for percent in (50, 99):
            cells.append(
                f"{1000 * np.percentile(run.latencies, percent):.0f}" if run.latencies else ""
            )
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"The server has {command.seconds / loaded.seconds:.0%} of the command's rate.")
    if loaded.records != command.records or alone.records != command.records[: len(alone.records)]:
        sys.exit("The outputs differ.")
    print("The outputs are the same.")


def report_memory(articles: list[Record], requests: int) -> None:
    """Each request is another sentence, so that nothing kept for each text could go unseen."""
    sentences = dict.fromkeys(s for each in articles for s in split_sentences(each["document"]))
    short = ({"document": sentence} for sentence in sentences if len(sentence) < 120)
    with serving() as server:
        sent = 0
        while sent < requests and (part := list(islice(short, -(-requests // _MEMORY_READINGS)))):
            sent += len(server.ask(part, _CLIENTS).records)
            print(f"{server.megabytes()} MB after {sent:,} requests", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=500, help="for the speed; 0 skips it")
    parser.add_argument("--requests", type=int, default=10_000, help="for the memory; 0 skips it")
    arguments = parser.parse_args()
    path = Path(os.environ.get("NCLS_TEST_DATA", "data"), "cnndm-1000.jsonl.xz")
    articles = list(Source([str(path)]).read(lambda record: {"document": record["document"]}))
    if arguments.articles:
        report_speed(articles[: arguments.articles + 1])
    if arguments.requests:
        report_memory(articles, arguments.requests)


if __name__ == "__main__":
    main()
