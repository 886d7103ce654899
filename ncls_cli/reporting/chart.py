"""A line chart, as SVG that needs no script, font or style sheet."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape

Point = tuple[float, float]

_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9"  # Okabe-Ito
_DASHES = "none", "6 3", "2 3"  # for when the colours run out
_LEFT, _TOP, _RIGHT, _BOTTOM = 64, 14, 470, 254  # of the plot, in pixels
_LINE = 19  # of the legend
_MOST_DOTS = 30  # on a line
_MOST_POINTS = 400


def line_chart(series: Mapping[str, Sequence[Point]], across: str, up: str) -> str:
    """Both axes start at zero."""
    return "\n".join(_elements(series, escape(across), escape(up)))


def _elements(series: Mapping[str, Sequence[Point]], across: str, up: str) -> Iterator[str]:
    xs, ys = (_ticks(max(p[axis] for own in series.values() for p in own)) for axis in (0, 1))

    def x(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * value / xs[-1], 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / ys[-1], 1)

    width, height = _RIGHT + 30, _BOTTOM + 54 + _LINE * len(series)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}"'
    yield f' role="img" font-family="sans-serif" font-size="13"><title>{up}</title>'
    yield f'<rect width="{width}" height="{height}" fill="white"/>'
    for tick in ys:
        yield f'<path d="M{_LEFT} {y(tick)}H{_RIGHT}" stroke="#ddd"/>'
        yield f'<text x="{_LEFT - 8}" y="{y(tick) + 4}" text-anchor="end">{_label(tick)}</text>'
    yield '<g text-anchor="middle">'
    yield from (f'<text x="{x(tick)}" y="{_BOTTOM + 18}">{_label(tick)}</text>' for tick in xs)
    yield f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_BOTTOM + 38}">{across}</text>'
    yield f'<text transform="translate(14 {(_TOP + _BOTTOM) / 2}) rotate(-90)">{up}</text></g>'
    for place, (name, own) in enumerate(series.items()):
        turn, colour = place // len(_COLOURS), _COLOURS[place % len(_COLOURS)]
        pen = (
            f'stroke="{colour}" stroke-width="2" stroke-dasharray="{_DASHES[turn % len(_DASHES)]}"'
        )
        points = [(x(a), y(b)) for a, b in _thinned(own)]
        line = " ".join(f"{a},{b}" for a, b in points)
        yield f'<polyline points="{line}" fill="none" {pen}/>'
        if len(points) <= _MOST_DOTS:
            yield from (f'<circle cx="{a}" cy="{b}" r="3" fill="{colour}"/>' for a, b in points)
        level = _BOTTOM + 58 + _LINE * place
        yield f'<path d="M{_LEFT} {level}h24" {pen}/>'
        yield f'<text x="{_LEFT + 32}" y="{level + 4}">{escape(name)}</text>'
    yield "</svg>"


def _ticks(highest: float) -> list[float]:
    """Round values, from zero to the highest or just above it."""
    highest = highest or 1
    power = 10.0 ** math.floor(math.log10(highest / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if highest / (power * factor) <= 7)
    return [step * count for count in range(math.ceil(highest / step) + 1)]


def _label(tick: float) -> str:
    return f"{tick / 1000:,g}k" if tick >= 10_000 else f"{tick:,g}"


def _thinned(points: Sequence[Point]) -> list[Point]:
    """A million updates are drawn as the means of runs of neighbours."""
    size = math.ceil(len(points) / _MOST_POINTS)
    runs = (points[start : start + size] for start in range(0, len(points), size))
    return [(sum(a for a, _ in run) / len(run), sum(b for _, b in run) / len(run)) for run in runs]
