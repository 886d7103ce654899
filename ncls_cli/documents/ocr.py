"""Reading the lines of text in a picture with RapidOCR, whose models come in its own package."""

import re
import threading
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from ncls_cli.errors import BadRecord

MODEL = "rapidocr"
ADVICE = "to read it by OCR, install the extra ocr: pip install 'ncls-cli[ocr]'"
MAX_PAGES = 200
MOST_PIXELS = 4_000_000  # of a page; a larger one is scaled down

FIGURE = re.compile(r"\d+(?:[.,]\d+)*")

_lock = threading.Lock()


class RecognizedLine(NamedTuple):
    text: str
    corners: list[list[float]]  # clockwise from the top left, in pixels from there


class RecognizedPage(NamedTuple):
    width: int
    height: int
    lines: list[RecognizedLine]


Pages = dict[int, RecognizedPage]  # by their numbers, from 0


class NeedsOcr(BadRecord):
    """Its argument lists the pages, from 0, that a reader needs to have recognized."""


def is_installed() -> bool:
    """Whether the extra `ocr` is there."""
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def recognize(pixels: Any) -> RecognizedPage:
    """Find the lines in an array of blue, green and red."""
    with _lock:
        found = _engine()(pixels)
    texts = getattr(found, "txts", None) or ()
    lines = [RecognizedLine(text, found.boxes[n].tolist()) for n, text in enumerate(texts)]
    return RecognizedPage(pixels.shape[1], pixels.shape[0], lines)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical"})
