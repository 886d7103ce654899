"""The spans of a page by pdfminer.six, which is slow but can name the characters of more fonts."""

import io
import logging
import math
from collections.abc import Collection, Iterator
from typing import Any

from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdffont import PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from ncls_cli.documents.pdf.spans import UPRIGHT, DrawnPage, Span, direction_of

logging.getLogger("pdfminer").setLevel(logging.CRITICAL)


def read_pages(data: bytes, numbers: Collection[int]) -> Iterator[tuple[int, DrawnPage]]:
    """These pages, counted from 0. A character that has no name is U+FFFD."""
    resources = PDFResourceManager()
    for number, page in enumerate(PDFPage.get_pages(io.BytesIO(data), maxpages=max(numbers) + 1)):
        if number in numbers:
            device = _Letters(resources)
            # With no turn or shift, the places are those that PDFium gives.
            PDFPageInterpreter(resources, device).render_contents(page.resources, page.contents)
            yield number, DrawnPage(page.mediabox, device.spans)


class _Letters(PDFTextDevice):
    def __init__(self, resources: PDFResourceManager) -> None:
        super().__init__(resources)
        self.spans: list[Span] = []
        self._after_space = False

    def render_char(self, *arguments: Any) -> float:
        """Keep one letter, and return how far it moves the pen."""
        (a, b, c, d, x, y), font, size, scaling, rise, code = arguments[:6]
        try:
            text = font.to_unichr(code)
        except PDFUnicodeNotDefined:
            text = "\ufffd"
        advance = font.char_width(code) * size * scaling
        if text.isspace():
            self._after_space = True
            return advance
        direction = direction_of(a, b, c, d)
        x, y = x + c * rise, y + d * rise
        left, baseline, _, _ = (direction or UPRIGHT).turned((x, y, x, y))
        width, height = abs(advance) * math.hypot(a, b), abs(size) * math.hypot(c, d) or 1
        if font.is_vertical():  # the pen is at the middle of the letter's top
            left, baseline = left - width / 2, baseline - 0.88 * height
        self.spans.append(
            Span(text, left, left + width, baseline, height, direction, self._after_space)
        )
        self._after_space = False
        return advance
