"""Pieces of text where a page draws them, whichever library or OCR has found them."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

Rectangle = tuple[float, float, float, float]  # left, bottom, right and top; y runs upwards

_MOST_SKEW = math.tan(math.radians(8))


class Direction(NamedTuple):
    """Which way a text runs on its page, and which way is up for it. Each is along an axis."""

    along_x: int
    along_y: int
    up_x: int
    up_y: int

    def turned(self, box: Rectangle) -> Rectangle:
        """A rectangle as it is when the page is turned so that this text reads normally."""
        if self is UPRIGHT:
            return box
        left, bottom, right, top = box
        xs = self.along_x * left + self.along_y * bottom, self.along_x * right + self.along_y * top
        ys = self.up_x * left + self.up_y * bottom, self.up_x * right + self.up_y * top
        return min(xs), min(ys), max(xs), max(ys)


UPRIGHT = Direction(1, 0, 0, 1)
DOWNWARDS = Direction(0, -1, 1, 0)  # as vertical Chinese runs, with its lines from right to left


def direction_of(a: float, b: float, c: float, d: float) -> Direction | None:
    """The direction of text that is drawn with this matrix, or None if it is diagonal."""
    if abs(b) <= _MOST_SKEW * abs(a):
        return UPRIGHT if a > 0 and d > 0 else Direction(_sign(a), 0, 0, _sign(d))
    if abs(a) <= _MOST_SKEW * abs(b):
        return Direction(0, _sign(b), _sign(c), 0)
    return None


def _sign(number: float) -> int:
    return 1 if number >= 0 else -1


@dataclass(slots=True)
class Span:
    """Text in one size, on one baseline. Its places are on the page as its direction turns it."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    direction: Direction | None = UPRIGHT
    after_space: bool = False
    is_faint: bool = False
    is_filled_in: bool = False  # it is a form's value


@dataclass
class DrawnPage:
    box: Rectangle
    spans: list[Span] = field(default_factory=list)  # in the order that they are drawn
    is_picture: bool = False  # a scan, or text that is drawn as shapes
    is_recognized: bool = False  # the spans are from OCR
