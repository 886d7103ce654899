"""Each stated limit, and each command at ten times an input: python -m benchmarks.limits

Every run has a cap on its memory and its processor time. It exits 1 if any went wrong.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

from ncls_cli.corpus.pair_splitting import MAX_WORDS
from ncls_cli.jsonl import MAX_DEPTH, MAX_RECORD_BYTES, Record
from ncls_cli.metrics import realignment, rouge
from ncls_cli.records import Source, write_records
from ncls_cli.search.options import MAX_BEAM, MAX_LENGTH
from ncls_cli.text.extraction import MAX_SENTENCES

_CAP_BYTES, _CAP_SECONDS = 4 * 2**30, 600
_EXAMPLES = Path(__file__).parent.parent / "examples" / "en2zh.jsonl"
_RECORDS = {  # each command, and its smaller input
    "import --format jsonl": 5000,
    "segment": 5000,
    "lexrank -n 1": 1000,
    "stats": 1000,
    "sample -n 10": 5000,
    "vocab --size 500": 1000,
    "rtt-filter": 2000,
    "split-pairs --len 5 --source-field summary": 300,
    "score": 1000,
    "report": 1000,
    "rerank": 500,
    "translate -m cmd:cat": 2000,
    "decode -m starter": 60,
    "train --preset tiny --steps 2 --overwrite": 1000,
}


def run(command: str, records: Iterable[Record]) -> tuple[int, str]:
    """The exit status, which is -1 after a traceback, and the cost in words."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (_CAP_BYTES, _CAP_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (_CAP_SECONDS, _CAP_SECONDS))

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        with Path(folder, "in.jsonl").open("wb") as file:
            write_records(records, file)
        line = [sys.executable, "-m", "ncls_cli", *command.split(), "in.jsonl"]
        child = subprocess.Popen(
            line, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors, preexec_fn=cap
        )
        _, status, usage = os.wait4(child.pid, 0)
        errors.seek(0)
        code = -1 if b"Traceback" in errors.read() else os.waitstatus_to_exitcode(status)
    return code, f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10:,} MB"


def words(count: int, lines: int = 1) -> str:
    rng = random.Random(count + lines)
    drawn = [f"w{rng.randrange(2000)}" for _ in range(count)]
    return "\n".join(" ".join(drawn[line::lines]) for line in range(lines))


def limits(over: int) -> Iterator[tuple[str, str, Record]]:
    """Each limit's name, with a command and a record that is at it, or one over."""
    document = {"document": "We sort graphs."}
    filled = "ab. " * (MAX_RECORD_BYTES // 4)
    yield "Bytes", "segment", {"document": filled[len('{"document": ""}') - over :]}
    nested = json.loads("[" * (MAX_DEPTH - 1 + over) + "]" * (MAX_DEPTH - 1 + over))
    yield "Nesting", "segment", {**document, "x": nested}
    text = words(rouge.MAX_TOKENS + over)
    yield "ROUGE, tokens", "score", {"output": text, "target": words(rouge.MAX_TOKENS, 2)}
    text = words(rouge.MAX_TOKENS, rouge.MAX_SENTENCES + over)
    yield "ROUGE, sentences", "score", {"output": text, "target": text}
    size = realignment.MAX_TOKENS
    record = {"output": words(size + over), "target": words(size, size // 25)}
    yield "Realignment", "score --realign --metric bleu --resamples 1", record
    yield "LexRank", "lexrank", {"document": words(20 * MAX_SENTENCES, MAX_SENTENCES + over)}
    yield "Pairs", "split-pairs", dict.fromkeys(("document", "target"), words(MAX_WORDS + over))
    yield "Beam", f"decode -m starter --beam {MAX_BEAM + over}", document
    lengths = f"--min-length {MAX_LENGTH + over} --no-repeat-ngram 0"
    yield "Output", f"decode -m starter --beam 1 {lengths}", document


def usual_records(count: int) -> Iterator[Record]:
    examples = cycle(Source([str(_EXAMPLES)]).read(dict))
    for number, record in enumerate(islice(examples, count)):
        hypotheses = [{"text": record["target"][cut:], "score": -cut} for cut in range(4)]
        yield record | {
            "id": number,
            "output": f"{record['document']} {number}",  # distinct, so that no work is shared
            "back_translation": record["summary"],
            "nbest": [{"source": record["summary"], "hypotheses": hypotheses}],
        }


def main() -> None:
    faults = []
    print("| Limit | At it | One over, refused |\n|---|---|---|")
    for at, over in zip(limits(0), limits(1), strict=True):
        (passed, cost), (refused, refusal) = (run(each[1], [each[2]]) for each in (at, over))
        name = at[0]
        faults += [name] * (passed != 0 or refused not in (1, 2))
        print(f"| {name} | {cost} | {refusal} |", flush=True)
    print("\n| Command | Records | Cost | At ten times as many |\n|---|---|---|---|")
    for command, count in _RECORDS.items():
        (one, cost), (ten, more) = (run(command, usual_records(n)) for n in (count, 10 * count))
        if one or ten:
            faults.append(command)
        print(f"| `{command}` | {count:,} | {cost} | {more} |", flush=True)
    sys.exit(f"These went wrong: {', '.join(faults)}" if faults else 0)


if __name__ == "__main__":
    main()
