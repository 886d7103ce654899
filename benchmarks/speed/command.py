"""One command of ncls, for its peak memory. Run by `process.measure`."""

from benchmarks.speed.process import answer
from ncls_cli.commands import main
from ncls_cli.jsonl import Record


def run(arguments: list[str]) -> Record:
    main(arguments, standalone_mode=False)
    return {}


if __name__ == "__main__":
    answer(run)
