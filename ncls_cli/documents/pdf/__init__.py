"""The text of a PDF in reading order, without running heads, page numbers or watermarks."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ncls_cli.documents import ocr
from ncls_cli.documents.article import Article
from ncls_cli.documents.isolation import allow_more_time
from ncls_cli.documents.pdf.paragraphs import article_of
from ncls_cli.documents.pdf.pdfium import open_pdf, read_page
from ncls_cli.documents.pdf.spans import DrawnPage
from ncls_cli.documents.scans import SCANNERS_STAMP, mark_as_recognized, page_of_scan
from ncls_cli.errors import BadRecord

MAX_PAGES = 2000
MAX_CHARACTERS = 6_000_000

_SECONDS_A_CHARACTER = 5e-6  # a long book earns its time; a file that only makes work does not
_MOST_UNNAMED = 0.2  # of a page's characters
_DOTS_A_POINT = 200 / 72


def read_article(data: bytes, _encoding: str, recognized: ocr.Pages | None = None) -> Article:
    """Extract the title and paragraphs of a PDF. `recognized` is what OCR found on its scans."""
    pages = _read_pages(data)
    scans = [number for number, page in enumerate(pages) if page.is_picture or _is_unnamed(page)]
    if scans and recognized is None and ocr.is_installed():
        raise ocr.NeedsOcr(scans)
    unread = []
    for number in scans:
        scan = page_of_scan(recognized[number]) if recognized else None
        if scan and _length(scan) > 1.2 * _length(pages[number]) - 2 * _unnamed(pages[number]):
            pages[number] = scan
        elif not recognized or _is_unnamed(pages[number]):
            unread.append(number)
    _refuse_if_empty(pages, scans, has_ocr=bool(recognized))
    for page in (pages[number] for number in scans):
        if _is_unnamed(page) or SCANNERS_STAMP.fullmatch(" ".join(x.text for x in page.spans)):
            page.spans = []
    article = article_of(pages)
    mark_as_recognized(article, pages)
    blank = sum(not page.spans for page in pages)
    if unread:
        article.warn_of_loss(
            f"{len(unread)} of its {len(pages)} pages could not be read ({_listed(unread)}), being "
            f"scans or in fonts that do not name their characters; {ocr.ADVICE}"
        )
    elif blank > 1 + len(pages) // 10:
        article.warn_of_loss(f"{blank} of its {len(pages)} pages have no text")
    if unnamed := sum(map(_unnamed, pages)):
        article.warn_of_loss(f"characters that its fonts do not name: {unnamed}")
    return article


def _refuse_if_empty(pages: list[DrawnPage], scans: list[int], has_ocr: bool) -> None:
    """A scanner's stamp is not a document's text."""
    if any(page.spans and (page.is_recognized or n not in scans) for n, page in enumerate(pages)):
        return
    if has_ocr:
        raise BadRecord("it is a scan, in which OCR found no text")
    if any(map(_is_unnamed, pages)):
        raise BadRecord(f"its fonts do not say which characters they draw; {ocr.ADVICE}")
    if scans:
        raise BadRecord(f"it is a scan; {ocr.ADVICE}")
    raise BadRecord("it has no text, and no picture for OCR to read")


def _read_pages(data: bytes) -> list[DrawnPage]:
    pages, doubtful, characters = [], set(), 0
    with open_pdf(data) as document:
        if len(document) > MAX_PAGES:
            raise BadRecord(f"it is over the limit of {MAX_PAGES:,} pages")
        for number in range(len(document)):
            page, has_odd_fonts = read_page(document, number)
            pages.append(page)
            if has_odd_fonts:
                doubtful.add(number)
            if (characters := characters + _length(page)) > MAX_CHARACTERS:
                raise BadRecord(f"it is over the limit of {MAX_CHARACTERS:,} characters")
            allow_more_time(_SECONDS_A_CHARACTER * _length(page) * (10 if has_odd_fonts else 1))
    if doubtful:
        _read_again(data, pages, doubtful)
    return pages


def _read_again(data: bytes, pages: list[DrawnPage], doubtful: set[int]) -> None:
    """Take pdfminer's reading of these pages. One that it fails on has only guessed characters."""
    from ncls_cli.documents.pdf import odd_fonts  # few files need it

    with suppress(Exception):  # it is stricter about damage than PDFium is
        for number, page in odd_fonts.read_pages(data, set(doubtful)):
            pages[number].spans = page.spans + [x for x in pages[number].spans if x.is_filled_in]
            doubtful.remove(number)
    for number in doubtful:
        for span in pages[number].spans:
            span.text = "\ufffd" * len(span.text)


def _length(page: DrawnPage) -> int:
    return sum(len(span.text) for span in page.spans)


def _unnamed(page: DrawnPage) -> int:
    return sum(span.text.count("\ufffd") for span in page.spans)


def _is_unnamed(page: DrawnPage) -> bool:
    return _unnamed(page) > _MOST_UNNAMED * _length(page)


def _listed(numbers: Iterable[int]) -> str:
    names = [str(number + 1) for number in numbers]
    return ", ".join(names if len(names) <= 10 else [*names[:10], "..."])


def page_picture(data: bytes, number: int) -> Any:
    """A page as an array of pixels, for OCR."""
    with open_pdf(data) as document:
        page = document[number]
        scale = min(_DOTS_A_POINT, math.sqrt(ocr.MOST_PIXELS / math.prod(page.get_size())))
        return page.render(scale).to_numpy()[:, :, :3].copy()
