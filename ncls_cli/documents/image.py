"""A scan or a photograph of a page, which only OCR can read."""

import io
import math
from typing import Any

from ncls_cli.documents import ocr
from ncls_cli.documents.article import Article
from ncls_cli.documents.pdf.paragraphs import article_of
from ncls_cli.documents.scans import mark_as_recognized, page_of_scan
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import damaged


def read_article(data: bytes, _encoding: str, recognized: ocr.Pages | None = None) -> Article:
    """Lay out what OCR found on each page of a picture. A TIFF file may have several."""
    if not ocr.is_installed():
        raise BadRecord(f"it is a picture; {ocr.ADVICE}")
    if recognized is None:
        picture = _opened(data)
        raise ocr.NeedsOcr(list(range(picture.n_frames if picture.format == "TIFF" else 1)))
    pages = list(map(page_of_scan, recognized.values()))
    if not any(page.spans for page in pages):
        raise BadRecord("it is a picture, in which OCR found no text")
    article = article_of(pages)
    mark_as_recognized(article, pages)
    return article


def page_picture(data: bytes, number: int) -> Any:
    """A page as an array of pixels, the right way up."""
    import numpy
    from PIL import Image, ImageOps

    picture = _opened(data)
    picture.seek(number)
    scale = math.sqrt(ocr.MOST_PIXELS / math.prod(picture.size))
    picture = ImageOps.exif_transpose(picture).convert("RGBA")
    picture.thumbnail((math.ceil(scale * picture.width), math.ceil(scale * picture.height)))
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return numpy.asarray(on_white)[:, :, 2::-1].copy()


def _opened(data: bytes) -> Any:
    from PIL import Image  # it comes with the extra

    try:
        return Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF"))
    except OSError:
        raise BadRecord(damaged("a PNG, JPEG or TIFF", ValueError("no known format"))) from None
