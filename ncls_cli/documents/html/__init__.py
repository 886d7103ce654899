"""The article of a saved web page, which Lexbor parses as a browser would. Nothing is fetched."""

import re

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_body_declared_encoding, html_to_unicode

from ncls_cli.documents.article import Article, Paragraph
from ncls_cli.documents.html import metadata
from ncls_cli.documents.html.blocks import Page
from ncls_cli.documents.html.selection import Selection
from ncls_cli.documents.html.styles import hidden_by_style_sheets
from ncls_cli.errors import BadRecord

_MOST_UNDECODED = 0.02  # of the characters beyond ASCII; a real page may have a stray byte
_TOO_LITTLE = 200  # bytes of text, for a page that hides ten times as much
# XHTML may close any element in its opening tag. In HTML, these would swallow the page.
_SELF_CLOSED = re.compile(r"<(script|title|style|textarea|iframe|a)\b([^<>]{0,2000})/>")


def read_article(data: bytes, encoding: str) -> Article:
    """Extract a page's article. An encoding that the page states comes before --encoding."""
    return article_of(decode_page(data, encoding))


def decode_page(data: bytes, encoding: str, charset: str | None = None) -> str:
    """The text of a page, or BadRecord if it is not in the encoding that it is said to be in.

    `charset` is what a MIME header says, which comes before the page's own declaration.
    """
    # A page that was saved again as UTF-8 still declares what it once was.
    is_utf8 = not (data.isascii() or b"\0" in data or _is_garbled(data.decode(errors="replace")))
    declared = "utf-8" if is_utf8 else charset or html_body_declared_encoding(data)
    name, text = html_to_unicode(f"charset={declared or encoding}", data)
    if _is_garbled(text) or "\0" in text:
        remedy = "save it again as UTF-8" if declared else "name its encoding with --encoding"
        raise BadRecord(f"the text is not {name.upper()}; {remedy}")
    return text


def _is_garbled(text: str) -> bool:
    undecoded = text.count("\ufffd")
    if not undecoded:
        return False
    return undecoded > _MOST_UNDECODED * (len(text) - len(text.encode("ascii", "ignore")))


def parse(markup: str) -> LexborHTMLParser:
    """Parse a page, in HTML or XHTML."""
    if "www.w3.org/1999/xhtml" in markup[:2000] or markup.lstrip().startswith("<?xml"):
        markup = _SELF_CLOSED.sub(r"<\1\2></\1>", markup)
    return LexborHTMLParser(markup)


def article_of(markup: str) -> Article:
    """Find the headline, date, address and paragraphs of a page's article."""
    tree = parse(markup)
    if tree.body is None:
        raise BadRecord("it has only frames; save the frame that has the article")
    stated = metadata.read_metadata(tree, markup)
    article = _select(Page(tree.body, hidden_by_style_sheets(tree)), stated)
    if (size := _size(article)) < _TOO_LITTLE:
        # Some sites hide the whole article until a script has run.
        unhidden = _select(Page(tree.body, hidden=None), stated)
        if _size(unhidden) > 10 * size:
            article = unhidden
    if not article.paragraphs:
        raise BadRecord("no article was found in it; its text may be loaded by a script")
    if undecoded := sum(paragraph.text.count("\ufffd") for paragraph in article.paragraphs):
        article.warn_of_loss(f"characters that could not be decoded: {undecoded}")
    return article


def _size(article: Article) -> int:
    return sum(len(paragraph.text.encode()) for paragraph in article.paragraphs)


def _select(page: Page, stated: metadata.Metadata) -> Article:
    blocks = page.blocks
    headline = metadata.headline_by_name(blocks, stated)
    places = Selection(page, headline).places
    if headline is not None and places and headline > places[-1]:
        # The page is named after its site, whose name is in the footer.
        headline, places = None, Selection(page, None).places
    start = places[0] if places else 0
    if headline is None:
        headline = metadata.headline_by_place(blocks, start)
    if headline is not None:
        title = blocks[headline].text
    elif stated.titles:
        title = metadata.without_site_name(stated.titles[0], stated.site)
    else:
        title = ""
    paragraphs = [Paragraph(blocks[place].text, blocks[place].role) for place in places]
    date = stated.date or metadata.date_beside(blocks, headline, start)
    if places and not date:
        date = metadata.labelled_date(blocks, places[-1])
    return Article(title, paragraphs, date, stated.url)
