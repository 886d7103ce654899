"""The segmentation study's table, and its figure of cost against length.

python -m recipes.segmentation FIGURE.svg SEGMENT_STATS FIRST_SCORES RESCORED_SCORES > TABLE.md
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ncls_cli.jsonl import Record
from ncls_cli.records import Source

_HEADER = "Criterion", "LEN", "Segments", "Min", "Mean", "Max", "First-best", "Rescored", "Cost"
_COLOURS = "#000000", "#cc79a7", "#d55e00", "#0072b2", "#009e73"
_LEFT, _TOP, _WIDTH, _HEIGHT = 70, 20, 420, 260  # of the plot, in pixels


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
        return f"{result['bleu']:.2f}{'†' * differs} / {result['nist']:.2f}"

    yield f"| {' | '.join(_HEADER)} |"
    yield "|---" * len(_HEADER) + "|"
    for each in settings:
        count, least, mean, most = each.segments.values()
        cells = f"`{each.criterion}`", each.length, f"{count:,}", least, f"{mean:.1f}", most
        row = (*cells, *map(score, each.scores), f"{each.cost:.1f}")
        yield f"| {' | '.join(map(str, row))} |"


def _ticks(highest: float) -> list[float]:
    """Round values from zero to above the highest."""
    power = 10.0 ** math.floor(math.log10(highest / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if highest / (power * factor) <= 8)
    return [step * count for count in range(int(highest / step) + 2)]


def figure(settings: list[Setting]) -> Iterator[str]:
    lengths = _ticks(max(each.segments["mean_length"] for each in settings))
    costs = _ticks(max(each.cost for each in settings))
    right, bottom = _LEFT + _WIDTH, _TOP + _HEIGHT

    def x(length: float) -> float:
        return round(_LEFT + _WIDTH * length / lengths[-1], 1)

    def y(cost: float) -> float:
        return round(bottom - _HEIGHT * cost / costs[-1], 1)

    size = f'width="{right + 130}" height="{bottom + 50}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    yield f'<rect {size} fill="white"/>'
    for cost in costs:
        yield f'<path d="M{_LEFT} {y(cost)}H{right}" stroke="#ddd"/>'
        yield f'<text x="{_LEFT - 8}" y="{y(cost) + 4}" text-anchor="end">{cost:g}</text>'
    yield '<g text-anchor="middle">'
    yield from (f'<text x="{x(tick)}" y="{bottom + 18}">{tick:g}</text>' for tick in lengths)
    yield f'<text x="{_LEFT + _WIDTH / 2}" y="{bottom + 40}">Mean segment length, in words</text>'
    turned = f'transform="translate(18 {_TOP + _HEIGHT / 2}) rotate(-90)"'
    yield f"<text {turned}>Hypotheses generated, in thousands</text></g>"
    for place, (criterion, own) in enumerate(groupby(settings, lambda each: each.criterion)):
        colour = _COLOURS[place % len(_COLOURS)]
        points = [(x(each.segments["mean_length"]), y(each.cost)) for each in own]
        line = " ".join(f"{across},{down}" for across, down in points)
        yield f'<g fill="{colour}"><polyline points="{line}" fill="none" stroke="{colour}"/>'
        yield from (f'<circle cx="{across}" cy="{down}" r="3.5"/>' for across, down in points)
        yield f'<text x="{right + 20}" y="{_TOP + 10 + 20 * place}">● {criterion}</text></g>'
    yield "</svg>"


if __name__ == "__main__":
    figure_path, *results = sys.argv[1:]
    found = list(read_settings(*results))
    Path(figure_path).write_text("\n".join(figure(found)) + "\n", encoding="utf-8")
    print(*table(found), sep="\n")
