"""The usual systems on one test file, as a Markdown table: make compare TEST=FILE"""

import argparse
import shlex
import subprocess
import sys
import time
from pathlib import Path

from ncls_cli.errors import NclsError
from ncls_cli.files import open_for_writing
from ncls_cli.records import Source, write_records

NCLS = shlex.join([sys.executable, "-m", "ncls_cli"])


def pipelines(arguments: argparse.Namespace) -> dict[str, list[list[str]]]:
    """The first is the one that the others are tested against."""
    translate = ["translate", "-m", arguments.translator]
    summarize = ["decode", "-m", arguments.summarizer, "--task", "ms"]
    systems = {
        "first sentence": [["lexrank", "--method", "lead", "-n", "1"], translate],
        "translate, then summarize": [translate, summarize],
        "summarize, then translate": [summarize, translate],
        "end to end": [["decode", "-m", arguments.model]],
    }
    if arguments.llm:
        systems["LLM"] = [["decode", "-m", *shlex.split(arguments.llm)]]
    return systems


def run(commands: list[list[str]], source: Path, target: Path) -> float:
    """The seconds that the pipeline took, with the start of its processes."""
    line = " | ".join(f"{NCLS} {shlex.join(command)}" for command in commands)
    start = time.perf_counter()
    with source.open("rb") as stdin, target.open("wb") as stdout:
        done = subprocess.run(["bash", "-o", "pipefail", "-c", line], stdin=stdin, stdout=stdout)
    if done.returncode:
        sys.exit(done.returncode)  # the command has said why
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", help="records with a document and a target")
    parser.add_argument("--out", type=Path, default=Path("runs/comparison"))
    for name in ("--model", "--translator", "--summarizer"):
        parser.add_argument(name, default="starter")
    parser.add_argument("--llm", help="a chat model or openai:MODEL, and any flags for it")
    parser.add_argument("--metric", default="bertscore", choices=["bertscore", "lase", "support"])
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    out = arguments.out
    if Path(arguments.test).resolve().parent == out.resolve():
        parser.error("the test file is in the folder for the outputs; name another folder")
    out.mkdir(parents=True, exist_ok=True)
    stale = ("output", "warnings")  # of an earlier system, which the pipe rule would read
    records = Source([arguments.test]).read(lambda r: {k: r[k] for k in r if k not in stale})
    with open_for_writing(test := out / "test.jsonl") as stream:
        write_records(records, stream)
    files, columns = [], [["Warned of", "Documents a second"], ["--:", "--:"]]
    for name, commands in pipelines(arguments).items():
        seconds = run(commands, test, out / "unchecked.jsonl")
        files.append(out / f"{name}.jsonl")
        run([["check"]], out / "unchecked.jsonl", files[-1])
        warned = list(Source([str(files[-1])]).read(lambda record: bool(record["warnings"])))
        columns.append([f"{sum(warned) / len(warned):.0%}", f"{len(warned) / seconds:.1f}"])
    flags = ["--metric", "rouge", "--metric", arguments.metric, "--as", "markdown"]
    flags += ["--encoder", arguments.encoder] if arguments.encoder else []
    run([["score", *flags, *map(str, files)]], test, table := out / "scores.md")
    lines = table.read_text("utf-8").splitlines()
    for place, cells in enumerate(columns):
        lines[place] += f" {' | '.join(cells)} |"
    table.write_text(text := "\n".join(lines) + "\n", "utf-8")
    print(text, end="")


if __name__ == "__main__":
    try:
        main()
    except (NclsError, OSError) as error:
        sys.exit(f"Error: {error}")
