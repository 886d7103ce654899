"""Summarize the examples in both directions with starter, and show the results."""

import json
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.table import Table

EXAMPLES = Path(__file__).parent
DIRECTIONS = {"en2zh": "English to Chinese", "zh2en": "Chinese to English"}
SHOWN = 3


def ncls(*arguments: str, records: bytes) -> bytes:
    command = [sys.executable, "-m", "ncls_cli", *arguments]
    return subprocess.run(command, input=records, stdout=subprocess.PIPE, check=True).stdout


def main() -> None:
    console = Console(markup=False, highlight=False)
    for turn, (name, title) in enumerate(DIRECTIONS.items()):
        console.rule(title)
        console.print(f"$ ncls decode -m starter --beam 4 < examples/{name}.jsonl", style="bold")
        documents = (EXAMPLES / f"{name}.jsonl").read_bytes()
        decoded = ncls("decode", "-m", "starter", "--beam", "4", records=documents)
        for line in decoded.splitlines()[turn * SHOWN :][:SHOWN]:
            record = json.loads(line)
            table = Table.grid(padding=(0, 2))
            table.add_column(style="dim", no_wrap=True)
            table.add_column(overflow="fold")
            table.add_row("document", record["document"])
            table.add_row("starter", record["output"], style="bold green")
            table.add_row("reference", record["target"])
            console.print("", table)
        console.print("\n$ ... | ncls score", style="bold")
        ncls("score", records=decoded)  # its table goes to stderr
        console.print()
    console.print("The examples are model-written, and easier than real abstracts.")


if __name__ == "__main__":
    main()
