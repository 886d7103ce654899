"""The body of a Word document, by python-docx. Headers, footers and comments are left out."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn

from ncls_cli.documents.article import Article
from ncls_cli.documents.office import check_office_file
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import damaged

_NOT_PROSE = re.compile(r"toc |table of|.*\bcode\b|html preformatted|header|footer")
# Text boxes float beside the text. Deleted words are in elements of another name.
_PIECES = (
    ".//*[self::w:t or self::w:tab or self::w:br or self::w:noBreakHyphen]"
    "[not(ancestor::w:txbxContent or ancestor::w:moveFrom or ancestor::w:pPr or ../w:rPr/w:vanish)]"
)
_MARKS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:noBreakHyphen"): "-"}


def read_article(data: bytes, _encoding: str) -> Article:
    """Extract the title, paragraphs and table rows of a Word document."""
    check_office_file(data, "a .docx")
    try:
        document = docx.Document(io.BytesIO(data))
        styles = {style.style_id: (style.name or "").lower() for style in document.styles}
        blocks = [(styles.get(style, ""), text) for style, text in _blocks(document.element.body)]
    except Exception as error:  # zipfile, lxml and python-docx each have their own
        raise BadRecord(damaged("a .docx", error)) from None
    blocks = [
        (style, text) for style, text in blocks if text.strip() and not _NOT_PROSE.match(style)
    ]
    titles = [text for style, text in blocks[:5] if style == "title"]
    titles += [text for style, text in blocks[:1] if style == "heading 1"]
    lines = [line for _, text in blocks for line in text.split("\n")]
    return Article(titles[0] if titles else "", lines)


def _blocks(parent: Any) -> Iterator[tuple[str, str]]:
    """Each paragraph with the id of its style, and each row of a table."""
    for element in parent:
        if element.tag == qn("w:p"):
            pieces = element.xpath(_PIECES)
            yield element.style, "".join(_MARKS.get(each.tag, each.text or "") for each in pieces)
        elif element.tag == qn("w:tr"):
            cells = [[text for _, text in _blocks(cell) if text.strip()] for cell in element]
            filled = [cell for cell in cells if cell]
            one_cell = len(filled) == 1  # then the table is only a frame around paragraphs
            yield "", " | ".join(("\n" if one_cell else " ").join(cell) for cell in filled)
        else:
            yield from _blocks(element)
