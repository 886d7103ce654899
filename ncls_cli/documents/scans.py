"""Laying out what OCR found as a PDF's page is, and marking the figures that come from it."""

import math
import re
from statistics import median

from ncls_cli.documents import ocr
from ncls_cli.documents.article import Article
from ncls_cli.documents.inline import plain_line
from ncls_cli.documents.pdf.spans import DOWNWARDS, UPRIGHT, DrawnPage, Span

SCANNERS_STAMP = re.compile(r"(?i)scanned (?:with|by) \w+(?: \w+)?|.{0,4}扫描全能王.{0,12}")
_SAME_SIZE = 1.35  # the boxes of lines in one font differ this much in height


def page_of_scan(scan: ocr.RecognizedPage) -> DrawnPage:
    """The recognized lines as spans, with the page's skew taken out."""
    page = DrawnPage((0, -scan.height, scan.width, 0), is_recognized=True)
    lines = [x for x in scan.lines if x.text.strip() and not SCANNERS_STAMP.fullmatch(x.text)]
    if not lines:
        return page
    edges = [(line.corners[0], line.corners[1]) for line in lines]
    skew = median(math.atan2(end[1] - start[1], end[0] - start[0]) for start, end in edges)
    cosine, sine = math.cos(skew), math.sin(skew)
    for text, corners in lines:
        xs = sorted(x * cosine + y * sine for x, y in corners)
        ys = sorted(x * sine - y * cosine for x, y in corners)
        is_tall = len(text) > 2 and ys[3] - ys[0] > 1.5 * (xs[3] - xs[0])
        direction = DOWNWARDS if is_tall else UPRIGHT
        left, bottom, right, top = direction.turned((xs[1], ys[1], xs[2], ys[2]))
        size = max(0.8 * (top - bottom), 1)
        page.spans.append(
            Span(text.strip(), left, right, (bottom + top) / 2, size, direction, True)
        )
    usual = median(span.size for span in page.spans for _ in span.text)
    for span in page.spans:
        if 1 / _SAME_SIZE < span.size / usual < _SAME_SIZE:
            span.size = usual
    # Every page is brought to one size of text, as the running text of a PDF has.
    scale = 10 / usual
    page.box = 0, -scale * scan.height, scale * scan.width, 0
    for span in page.spans:
        span.left, span.right = scale * span.left, scale * span.right
        span.baseline, span.size = scale * span.baseline, scale * span.size
    return page


def mark_as_recognized(article: Article, pages: list[DrawnPage]) -> None:
    """If any page came from OCR, name the model, and list the figures that it may have misread."""
    scans = [page for page in pages if page.is_recognized]
    if not scans:
        return
    text = plain_line(" ; ".join(span.text for page in scans for span in page.spans))
    article.models.append(ocr.MODEL)
    detail = f"{len(scans)} of its {len(pages)} pages were read from a picture, by OCR"
    figures = list(dict.fromkeys(ocr.FIGURE.findall(text)))
    article.warnings.append({"kind": "ocr", "detail": detail, "figures": figures})
