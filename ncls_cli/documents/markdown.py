"""The prose of a Markdown page, by markdown-it-py."""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ncls_cli.documents.article import Article
from ncls_cli.text.layout import FRONT_MATTER

_TITLE = re.compile(r"""^title: *["']?(.*?)["']? *$""", re.MULTILINE)
_FOOTNOTE = re.compile(r"\[\^\w{1,20}\]:?")
_NOT_PROSE = re.compile(r"<(script|style|pre|nav)\b.*|<!--.*", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def read_article(text: str) -> Article:
    """Extract the title, paragraphs and table rows of a page, without its code blocks."""
    title, paragraphs, row = "", list[str](), list[str]()
    text = text.replace("\xa0", " ")  # as text that was copied from a page has after its # marks
    if front := FRONT_MATTER.match(text):
        title, text = next(iter(_TITLE.findall(front[0])), ""), text[front.end() :]
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    for before, token in pairwise([Token("", "", 0), *tokens]):
        if token.type == "inline":
            prose = _FOOTNOTE.sub("", "".join(_prose(token.children or ())))
            if before.tag == "h1" and not title:
                title = prose
            if before.tag in ("td", "th"):
                row.append(prose)
            else:
                paragraphs.append(prose)
        elif token.type == "tr_close":
            paragraphs.append(" | ".join(cell for cell in row if cell))
            row = []
        elif token.type == "html_block" and not _NOT_PROSE.match(token.content.lstrip()):
            paragraphs.append(unescape(_TAG.sub(" ", token.content)))
    return Article(title, paragraphs)


def _prose(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("text", "code_inline"):
            yield token.content
        elif token.type in ("softbreak", "hardbreak"):
            yield "\n"
