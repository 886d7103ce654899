"""The subject, date and body of an e-mail."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from ncls_cli.documents.article import Article, Paragraph
from ncls_cli.documents.html import decode_page, parse
from ncls_cli.documents.html.blocks import Page
from ncls_cli.documents.html.styles import hidden_by_style_sheets
from ncls_cli.documents.mhtml import content_of
from ncls_cli.errors import BadRecord
from ncls_cli.text.notices import is_notice
from ncls_cli.text.roles import Role
from ncls_cli.text.unwrapping import unwrap_prose

_QUOTE_MARKS = re.compile(r"^(?:> ?)++(?!\d)", re.MULTILINE)
_SIGNATURE = re.compile(r"^-- $", re.MULTILINE)
# What a mail program writes above a message that it quotes or forwards.
_QUOTED_HEADER = re.compile(
    r"(?:From|To|Cc|Sent|Date|Subject|发件人|收件人|抄送|发送时间|主题) ?[:：]|-{3,}.{0,40}-{3,}$"
    r"|On .{10,150} wrote:$|.{10,150}写道[:：]$"
)
_MAILING_NOTICE = re.compile(r"(?i)unsubscribe|view (?:\w+ ){0,3}in (?:your |a )?browser|退订")
_LONGEST_NOTICE = 300  # characters


def read_article(data: bytes, encoding: str) -> Article:
    """Extract a message's text, with that of any that it forwards. Attachments are named."""
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
    if not any(name in message for name in ("From", "Subject", "Date", "Content-Type")):
        raise BadRecord("it is damaged, or is not an e-mail file (it has no headers)")
    paragraphs, attachments = list[Paragraph](), list[str]()
    for part in _shown_parts(message):
        kind = part.get_content_type()
        if kind in ("text/plain", "text/html") and not part.is_attachment():
            text = decode_page(content_of(part), encoding, part.get_content_charset())
            paragraphs += _html_paragraphs(text) if kind == "text/html" else _plain_paragraphs(text)
        elif "signature" not in kind and (part.is_attachment() or not kind.startswith("image/")):
            attachments.append(part.get_filename() or kind)
    sent = getattr(message["Date"], "datetime", None)
    article = Article(
        str(message["Subject"] or ""),
        list(map(_with_role, paragraphs)),
        sent.date().isoformat() if sent else "",
    )
    if attachments:
        article.warn_of_loss(f"attachments were not read: {', '.join(attachments)}")
    return article


def _shown_parts(part: EmailMessage) -> Iterator[EmailMessage]:
    if not part.is_multipart():
        yield part
        return
    children = cast(list[EmailMessage], part.get_payload())
    if part.get_content_subtype() == "alternative":
        # They are the same text, and the best comes last.
        readable = [each for each in children if each.get_body(("html", "plain")) is not None]
        children = readable[-1:] or children
    elif part.get_content_subtype() == "related":
        children = children[:1]  # the others are its pictures
    for child in children:
        yield from _shown_parts(child)


def _html_paragraphs(markup: str) -> list[Paragraph]:
    tree = parse(markup)
    blocks = Page(tree.body, hidden_by_style_sheets(tree)).blocks if tree.body else []
    return [Paragraph(block.text, block.role) for block in blocks]


def _plain_paragraphs(text: str) -> list[Paragraph]:
    body, *signature = _SIGNATURE.split(text.replace("\r\n", "\n"), maxsplit=1)
    lines = unwrap_prose(_QUOTE_MARKS.sub("", body)).split("\n")
    signed = "".join(signature).split("\n")
    # A long one is followed by an earlier message.
    role: Role | None = "byline" if len(signed) < 10 else None
    return [*map(Paragraph, lines), *(Paragraph(line, role) for line in signed)]


def _with_role(paragraph: Paragraph) -> Paragraph:
    text = paragraph.text.strip()
    if len(text) > _LONGEST_NOTICE:
        return paragraph
    if _QUOTED_HEADER.match(text):
        return Paragraph(text, "byline")
    return Paragraph(text, "note") if is_notice(text) or _MAILING_NOTICE.search(text) else paragraph
