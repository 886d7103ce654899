"""A line chart, as SVG that needs no script, font or style sheet."""

import math
from collections.abc import Iterator, Mapping, Sequence

from ncls_cli.reporting.rendering import TEMPLATES

Point = tuple[float, float]

_LEFT, _TOP, _RIGHT, _BOTTOM = 64, 14, 470, 254  # of the plot, in pixels
_MOST_POINTS = 400


class _Axis:
    """Round values from zero to `highest` or just above it, between two pixels."""

    def __init__(self, title: str, highest: float, start: int, end: int) -> None:
        self.title, self.start, self.end = title, start, end
        highest = highest or 1
        power = 10.0 ** math.floor(math.log10(highest / 4))
        step = next(power * factor for factor in (1, 2, 5, 10) if highest / (power * factor) <= 7)
        self._ticks = [step * count for count in range(math.ceil(highest / step) + 1)]

    def pixel(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * value / self._ticks[-1], 1)

    def labels(self) -> Iterator[tuple[str, float]]:
        for tick in self._ticks:
            yield f"{tick / 1000:,g}k" if tick >= 10_000 else f"{tick:,g}", self.pixel(tick)


def line_chart(series: Mapping[str, Sequence[Point]], x_title: str, y_title: str) -> str:
    """Draw a line for each named series. Both axes start at zero."""
    points = [point for line in series.values() for point in line]
    x = _Axis(x_title, max(a for a, _ in points), _LEFT, _RIGHT)
    y = _Axis(y_title, max(b for _, b in points), _BOTTOM, _TOP)
    lines = {name: [(x.pixel(a), y.pixel(b)) for a, b in _thinned(series[name])] for name in series}
    return TEMPLATES.get_template("chart.svg").render(x=x, y=y, lines=lines)


def _thinned(points: Sequence[Point]) -> list[Point]:
    """A million updates are drawn as the means of runs of neighbours."""
    size = math.ceil(len(points) / _MOST_POINTS)
    runs = (points[start : start + size] for start in range(0, len(points), size))
    return [(sum(a for a, _ in run) / len(run), sum(b for _, b in run) / len(run)) for run in runs]
