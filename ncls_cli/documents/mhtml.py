"""A web page that a browser saved as one file, in MIME's format."""

from email import message_from_bytes, policy
from email.message import Message

from ncls_cli.documents.article import Article
from ncls_cli.documents.html import article_of, decode_page
from ncls_cli.documents.html.metadata import web_address
from ncls_cli.errors import BadRecord


def read_article(data: bytes, encoding: str) -> Article:
    """Extract the article of the archive's page. Its later pages are the frames inside that."""
    archive = message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.compat32
    )
    pages = (part for part in archive.walk() if "html" in part.get_content_subtype())
    if (page := next(pages, None)) is None:
        raise BadRecord("it is damaged, or is not an MHTML file (it holds no page)")
    article = article_of(decode_page(content_of(page), encoding, page.get_content_charset()))
    # The Date header is when the page was saved, and not when it was published.
    saved_from = archive["Snapshot-Content-Location"] or page["Content-Location"] or ""
    article.url = article.url or web_address(str(saved_from))
    return article


def content_of(part: Message) -> bytes:
    """The bytes of one part of a MIME file, without their transfer encoding."""
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
