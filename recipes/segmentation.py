"""The segmentation study's table, and its figure of cost against length.

python -m recipes.segmentation FIGURE.svg SEGMENT_STATS FIRST_SCORES RESCORED_SCORES > TABLE.md
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ncls_cli.jsonl import Record
from ncls_cli.records import Source
from ncls_cli.reporting.chart import line_chart

_HEADER = "Criterion", "LEN", "Segments", "Min", "Mean", "Max", "First-best", "Rescored", "Cost"


@dataclass(frozen=True)
class Setting:
    criterion: str
    length: str
    segments: Record
    scores: tuple[Record, Record]  # before and after rescoring
    cost: float  # thousands of hypotheses generated


def read_settings(*paths: str) -> Iterator[Setting]:
    for stats, first, rescored in zip(*(Source([path]).read(dict) for path in paths), strict=True):
        criterion, _, length = Path(stats["file"]).parent.name.partition(".")
        cost = sum(Source([first["file"]]).read(lambda record: record["search_cost"])) / 1000
        segments = stats["fields"]["output"]["segments"]
        yield Setting(criterion, length, segments, (first, rescored), cost)


def table(settings: list[Setting]) -> Iterator[str]:
    def score(result: Record) -> str:
        differs = result.get("p_value", {}).get("bleu", 1) < 0.05
        mark = "†" if differs else ""
        return f"{result['bleu']:.2f}{mark} / {result['nist']:.2f}"

    yield f"| {' | '.join(_HEADER)} |"
    yield "|---" * len(_HEADER) + "|"
    for each in settings:
        count, least, mean, most = each.segments.values()
        cells = f"`{each.criterion}`", each.length, f"{count:,}", least, f"{mean:.1f}", most
        row = (*cells, *map(score, each.scores), f"{each.cost:.1f}")
        yield f"| {' | '.join(map(str, row))} |"


def figure(settings: list[Setting]) -> str:
    series = {
        criterion: [(each.segments["mean_length"], each.cost) for each in own]
        for criterion, own in groupby(settings, lambda each: each.criterion)
    }
    return line_chart(series, "Mean segment length, in words", "Hypotheses generated, in thousands")


if __name__ == "__main__":
    figure_path, *results = sys.argv[1:]
    found = list(read_settings(*results))
    Path(figure_path).write_text(figure(found) + "\n", encoding="utf-8")
    print(*table(found), sep="\n")
