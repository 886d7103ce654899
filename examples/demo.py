"""The paper in small, offline. Each pipe is shown, and then run in runs/demo as it is shown."""

import json
import os
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.table import Table

EXAMPLES = Path(__file__).resolve().parent
FOLDER = EXAMPLES.parent / "runs" / "demo"

console = Console(markup=False, highlight=False)


def run(pipe: str) -> None:
    """Tables and warnings reach the reader through stderr. Records on stdout are not for people."""
    console.print(f"\n$ {pipe}", style="bold", soft_wrap=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", pipe],
        cwd=FOLDER,
        env={**os.environ, "PATH": path},
        stdout=subprocess.DEVNULL,
    )
    if done.returncode:
        sys.exit(done.returncode)


def read(name: str) -> list[dict]:
    return [json.loads(line) for line in (FOLDER / name).read_bytes().splitlines()]


def show(rows: dict[str, str]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in rows.items():
        table.add_row(label, text, style=None if label in ("document", "reference") else "green")
    console.print("", table)


def step(title: str) -> None:
    console.print()
    console.rule(title)


def summarize_news() -> None:
    step("1. Summarize a news article in each language, with the bundled model")
    run("ncls decode -m starter --beam 4 < examples/news.jsonl > news.jsonl")
    for each in read("news.jsonl"):
        show({"document": each["document"], "starter": each["output"], "reference": each["target"]})


def summarize_abstracts() -> None:
    step("2. Write titles for abstracts, and score them")
    for place, name in enumerate(("en2zh", "zh2en")):
        run(f"ncls decode -m starter --beam 4 < examples/{name}.jsonl > {name}.jsonl")
        each = read(f"{name}.jsonl")[place]
        show({"document": each["document"], "starter": each["output"], "reference": each["target"]})
        run(f"ncls score {name}.jsonl")


def build_a_corpus() -> None:
    step("3. Make a corpus from English titles, by round-trip translation")
    run("ncls sample -n 10 --rest rest.jsonl < examples/en2zh.jsonl > test.jsonl")
    run("ncls import --format jsonl --map unused=target < rest.jsonl > english.jsonl")
    run(
        "ncls rtt-filter --forward starter --backward starter --rejected rejected.jsonl"
        " < english.jsonl > train.jsonl"
    )
    for record in read("train.jsonl")[:1] + read("rejected.jsonl")[:1]:
        label = "kept" if record["rtt"]["kept"] else "rejected"
        show(
            {
                label: record["summary"],
                "there": record["target"],
                "back": record["back_translation"],
            }
        )


def fine_tune() -> None:
    step("4. Fine-tune on it, writing titles in both languages (CLS+MS)")
    run("ncls train --init starter --mode cls+ms --steps 10 --overwrite < train.jsonl")


def compare() -> None:
    step("5. Compare with the two pipelines, on the ten other examples")
    translate = "ncls translate -m starter"
    systems = {
        "end-to-end": "ncls decode -m model < test.jsonl",
        "translate-first": f"{translate} < test.jsonl | ncls lexrank -n 1",
        "summarize-first": f"ncls decode -m model --task ms < test.jsonl | {translate}",
    }
    for name, pipe in systems.items():
        run(f"{pipe} > {name}.jsonl")
    first = read("test.jsonl")[0]
    outputs = {name: read(f"{name}.jsonl")[0]["output"] for name in systems}
    show({"document": first["document"], **outputs, "reference": first["target"]})
    run("ncls score " + " ".join(f"{name}.jsonl" for name in systems))
    console.print("\nThese few model-written examples show the commands, and prove nothing.")


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "examples").unlink(missing_ok=True)
    (FOLDER / "examples").symlink_to(EXAMPLES)
    summarize_news()
    summarize_abstracts()
    build_a_corpus()
    fine_tune()
    compare()
