"""The prose of a Markdown page: markdown-it-py makes HTML of it, which is read as a page is."""

import re
from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from selectolax.lexbor import LexborHTMLParser

from ncls_cli.documents.article import Article, Paragraph
from ncls_cli.documents.dates import find_date
from ncls_cli.documents.html.blocks import Page
from ncls_cli.documents.html.metadata import web_address
from ncls_cli.errors import BadRecord
from ncls_cli.text.layout import FRONT_MATTER
from ncls_cli.text.unwrapping import looks_like_prose

MAX_NESTING = 200  # a level of a list takes two

_SETTING = re.compile(r"""^(\w+): *["']?(.*?)["']? *$""", re.MULTILINE)
_FOOTNOTE = re.compile(r"^ {0,3}\[\^([\w-]{1,40})\]:", re.MULTILINE)
_FOOTNOTE_MARK = re.compile(r"\[\^([\w-]{1,40})\]")
_OPENING_COMMENT = re.compile(r"^ {0,3}<!--(?:(?!-->).)*+--> *+(?=\S)", re.MULTILINE)
_TAG_NAME = re.compile(r"</?(\w[\w-]*)")
# Any other name in angle brackets, as in List<String>, is the writer's text.
_KNOWN_TAG = re.compile(
    r"a|abbr|b|big|br|center|cite|code|del|details|div|em|font|h[1-6r]|i|img|ins|kbd|li|mark|[ou]l"
    r"|p|q|r[pt]|ruby|s|samp|small|span|strike|strong|su[bp]|summary|table|t[dhrt]|time|u|var|wbr",
    re.IGNORECASE,
)


def read_article(text: str, _encoding: str) -> Article:
    """Extract the title, paragraphs and table rows of a page, without its code blocks."""
    text = text.replace("\xa0", " ")  # as text that was copied from a page has after its # marks
    settings = {}
    if front := FRONT_MATTER.match(text):
        settings, text = dict(_SETTING.findall(front[0])), text[front.end() :]
    body = LexborHTMLParser(f"<body>{_as_html(text)}").body
    assert body is not None
    blocks = Page(body, numbers_lists=True).blocks
    headings = (block.text for block in blocks if block.box.tag == "h1")
    paragraphs = [
        Paragraph(block.text, "note" if block.text.startswith("[^") else block.role)
        for block in blocks
    ]
    return Article(
        settings.get("title") or next(headings, ""),
        [Paragraph(_FOOTNOTE_MARK.sub(r"[\1]", line), role) for line, role in paragraphs],
        find_date(settings.get("date", "")),
        web_address(settings.get("url") or settings.get("source", "")),
    )


def _as_html(text: str) -> str:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"])
    text = _OPENING_COMMENT.sub("", text)  # else the rest of its line would be taken for HTML
    before, mark, after = text.rpartition("<!--")
    if mark and "-->" not in after:  # it would hide the rest of the page
        text = f"{before}&lt;!--{after}"
    # CommonMark has no footnotes, and would take a short one for the address of a link.
    tokens = parser.parse(_FOOTNOTE.sub(r"\n\\[^\1]", text))
    for token in tokens:
        if token.level >= MAX_NESTING - 1:  # the parser drops whatever follows
            raise BadRecord(f"it is over the limit of {MAX_NESTING} levels of nesting")
        is_doubtful = token.type == "code_block" or _is_unclosed_fence(token)
        if is_doubtful and looks_like_prose(token.content):
            # People indent a paragraph, in Chinese above all, without meaning it as code.
            token.type, token.content = "html_block", _indented_prose(parser, token.content)
        elif token.type in ("code_block", "fence"):
            token.type, token.content = "html_block", "<hr>"
        elif token.children:
            _keep_literal_marks(token.children)
    return parser.renderer.render(tokens, parser.options, {})


def _is_unclosed_fence(token: Token) -> bool:
    if token.type != "fence" or token.map is None:
        return False
    first, end = token.map
    return end - first - 1 <= len(token.content.splitlines())


def _indented_prose(parser: MarkdownIt, text: str) -> str:
    paragraphs = re.split(r"\n\s*\n|(?<=[。！？：”])\n", text)
    return "".join(f"<p>{parser.renderInline(each.strip())}</p>" for each in paragraphs)


def _keep_literal_marks(tokens: Sequence[Token]) -> None:
    """Keep what only looks like markup: an unknown tag, and the stars of 2*3*4."""
    opened = []
    for place, token in enumerate(tokens):
        if token.type == "html_inline":
            name = _TAG_NAME.match(token.content)
            if name and not _KNOWN_TAG.fullmatch(name[1]) and "=" not in token.content:
                token.content = escape(token.content)
        elif token.type in ("em_open", "strong_open"):
            opened.append(place)
        elif token.type in ("em_close", "strong_close"):
            ends = opened.pop(), place
            if token.markup == "*" and any(_is_between_digits(tokens, end) for end in ends):
                for end in ends:
                    tokens[end].type, tokens[end].content = "text", token.markup


def _is_between_digits(tokens: Sequence[Token], place: int) -> bool:
    if not 0 < place < len(tokens) - 1:
        return False
    return tokens[place - 1].content[-1:].isdigit() and tokens[place + 1].content[:1].isdigit()
