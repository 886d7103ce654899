"""The text of a PDF in reading order, from the lines that pdfminer.six finds on each page."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from statistics import median
from typing import Any, NamedTuple

from pdfminer.high_level import extract_pages
from pdfminer.layout import LAParams, LTChar, LTContainer, LTTextLineHorizontal
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfpage import PDFPage

from ncls_cli.documents.article import Article
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import damaged
from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import length_in_words
from ncls_cli.text.unwrapping import unwrap

MAX_PAGES = 2000

_MARGIN = 0.11  # of a page's height, at the top and at the bottom
_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:page|p\.|第)?\s*(?:#|[ivx]{1,5})\s*页?\W*(?:(?:of|共)?\s*#\s*页?)?\W*"
)
_NO_CHARACTER = re.compile(r"\(cid:\d+\)")
_SENTENCE_END = re.compile(r"[.!?:。！？：][\W\d]{0,6}$")
_BULLET = re.compile(r"[•▪◦●■]|\[\d+\] ")
_COLUMN_WORDS = 4  # in a usual line of a column. A table's cells have fewer.

logging.getLogger("pdfminer").setLevel(logging.CRITICAL)


class Line(NamedTuple):
    text: str
    left: float
    right: float
    top: float  # downwards from the top of the page
    size: float
    in_margin: bool


def read_article(data: bytes, _encoding: str) -> Article:
    """Extract the title and paragraphs of a PDF, without running heads or page numbers."""
    pages = _without_running_lines(_read_pages(data))
    lines = [line for page in pages for line in page]
    if sum(len(line.text) for line in lines) < max(1, 5 * (len(pages) - 1)):
        raise BadRecord("it has no text, so it may be a scan; run OCR on it first")
    lost = ""
    if (bare := sum(not page for page in pages)) > 1 + len(pages) // 10:
        lost = f"{bare} of its {len(pages)} pages have no text, and may be scans that need OCR"
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.text)
    usual = sizes.most_common(1)[0][0]
    first = [line for line in pages[0] if len(line.text) > 3]
    largest = max((line.size for line in first), default=0)
    heading = sorted(
        (line for line in first if line.size == largest > 1.15 * usual), key=lambda line: line.top
    )
    title = [
        line
        for rank, line in enumerate(heading)
        if line.top < heading[0].top + 2.2 * largest * rank + 1
    ]
    pages[0] = [line for line in pages[0] if line not in title]
    columns = [column for page in pages for column in _columns(page) if column]
    text = unwrap("".join(_with_breaks(columns)))
    return Article("\n".join(line.text for line in title), text.split("\n"), lost)


def _read_pages(data: bytes) -> list[list[Line]]:
    try:
        if len(list(islice(PDFPage.get_pages(io.BytesIO(data)), MAX_PAGES + 1))) > MAX_PAGES:
            raise BadRecord(f"it is over the limit of {MAX_PAGES:,} pages")
        layouts = extract_pages(
            io.BytesIO(data), laparams=LAParams(boxes_flow=None, all_texts=True)
        )
        pages = [list(_lines(page, page.height)) for page in layouts]
    except PDFEncryptionError:
        raise BadRecord("it is encrypted; save a copy without its password") from None
    except BadRecord:
        raise
    except Exception as error:  # a damaged file can fail anywhere in the parser
        raise BadRecord(damaged("a PDF", error)) from None
    if not pages:
        raise BadRecord(damaged("a PDF", ValueError("no pages")))
    text = "".join(line.text for page in pages for line in page)
    if text.count("\ufffd") > len(text) / 5:
        raise BadRecord("its fonts do not say which characters they draw; run OCR on it first")
    return pages


def _lines(item: Any, height: float) -> Iterator[Line]:
    if isinstance(item, LTTextLineHorizontal):
        sizes = [each.size for each in item if isinstance(each, LTChar) and each.upright]
        text = _NO_CHARACTER.sub("\ufffd", _with_superscripts_apart(item))
        text = normalize(text.replace("\xad\n", "-")).strip()
        if sizes and text:
            in_margin = item.y1 < _MARGIN * height or item.y0 > (1 - _MARGIN) * height
            yield Line(text, item.x0, item.x1, height - item.y1, round(median(sizes), 1), in_margin)
    elif isinstance(item, LTContainer):
        for child in item:
            yield from _lines(child, height)


def _with_superscripts_apart(line: LTTextLineHorizontal) -> str:
    """Else 2019 with footnote 3 would read 20193. After punctuation, a raised digit is a note's."""
    text, base, was_raised = "", None, False
    for each in line:
        character, raised = each.get_text(), False
        if isinstance(each, LTChar):
            if base and character.isdigit():
                raised = each.size < 0.85 * base.size and each.y0 > base.y0 + 0.2 * base.size
            if not raised:
                base = each
        if not (raised and base and base.get_text() in ".,;:。，；：”"):
            text += f"^{character}" if raised and not was_raised else character
        was_raised = raised
    return text


def _without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """Page numbers, and what the margins of several pages have in common but for a number."""

    def shape(line: Line) -> tuple[str, float]:
        return re.sub(r"\d+", "#", line.text), line.size

    counts = Counter(each for page in pages for each in {shape(x) for x in page if x.in_margin})
    least = 2 if len(pages) < 8 else 3

    def is_running(line: Line) -> bool:
        numbered = _PAGE_NUMBER.fullmatch(shape(line)[0]) is not None
        return line.in_margin and (numbered or counts[shape(line)] >= least)

    def without_low_number(page: list[Line]) -> list[Line]:
        """A wide margin leaves the number higher up, alone under the text."""
        *_, above, last = sorted(page, key=lambda line: line.top)
        alone = last.text.isdigit() and last.top - above.top > 1.8 * last.size
        return [line for line in page if line is not last] if alone else page

    pages = [without_low_number(page) if len(page) > 1 else page for page in pages]
    return [[line for line in page if not is_running(line)] for page in pages]


def _columns(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of lines to be read downwards. Lines that span the gutter divide a page into bands."""
    if (gutter := _gutter(lines)) is None:
        yield _rows(lines)
        return
    downwards = sorted(lines, key=lambda line: line.top)
    for spans, band in groupby(downwards, lambda line: line.left < gutter < line.right):
        own = list(band)
        if spans:
            yield _rows(own)
        else:
            yield from _columns([line for line in own if line.right <= gutter])
            yield from _columns([line for line in own if line.right > gutter])


def _gutter(lines: list[Line]) -> float | None:
    """Where the most lines of prose stand side by side with those of another column."""
    prose = [line for line in lines if length_in_words(line.text) >= _COLUMN_WORDS]

    def divided(place: float) -> int:
        left = [line.top for line in prose if line.right <= place]
        right = [line.top for line in prose if line.left >= place]
        if left and right and min(left) < max(right) and min(right) < max(left):
            return min(len(left), len(right))
        return 0

    starts = Counter(round(line.left) - 2.0 for line in prose).most_common(8)
    best = max((place for place, _ in starts), key=divided, default=None)
    return best if best is not None and divided(best) >= 2 else None


def _rows(lines: list[Line]) -> list[Line]:
    """Lines at one height become one, as the cells of a table's row do."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.top):
        if rows and line.top - rows[-1][0].top < 0.5 * line.size:
            rows[-1].append(line)
        else:
            rows.append([line])
    joined = []
    for row in rows:
        first, *others = sorted(row, key=lambda line: line.left)
        for cell in others:
            distance = (cell.left - first.right) / cell.size
            gap = " " if abs(distance) > 0.1 else ""
            if distance > 1.5 and len(first.text) > 1:
                gap = " | "
            first = first._replace(text=first.text + gap + cell.text, right=cell.right)
        joined.append(first)
    return joined


def _with_breaks(columns: list[list[Line]]) -> Iterator[str]:
    """The lines, with a blank one wherever a paragraph ends."""
    previous, was_short = None, False
    for column in columns:
        left, right = min(line.left for line in column), max(line.right for line in column)
        steps = sorted(below.top - above.top for above, below in pairwise(column))
        usual = steps[len(steps) // 3] if steps else 0
        for place, line in enumerate(column):
            if previous:
                ended = _SENTENCE_END.search(previous.text[-8:])
                apart = place > 0 and line.top - previous.top > max(1.4 * usual, 1.5 * line.size)
                indented = line.left - left > 0.8 * line.size and (
                    place == 0 or line.left > previous.left + 2
                )
                tabular = " | " in previous.text + line.text or _BULLET.match(line.text)
                resized = abs(line.size - previous.size) > 0.5
                goes_on = line.text[0].islower() and not ended
                breaks = tabular or (
                    not goes_on and (resized or apart or was_short or (ended and indented))
                )
                yield "\n\n" if breaks else "\n"
            yield line.text
            # The next line's first word would have fitted here, and so this one was not wrapped.
            spare = right - line.right
            ends = _SENTENCE_END.search(line.text[-8:])
            previous, was_short = line, spare > (4 * line.size if ends else 0.4 * (right - left))
