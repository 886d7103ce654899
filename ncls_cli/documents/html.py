"""The article of a saved web page, by trafilatura, which is given the text and fetches nothing."""

import logging
import re
import warnings

from w3lib.encoding import html_body_declared_encoding, html_to_unicode

from ncls_cli.documents.article import Article
from ncls_cli.errors import BadRecord
from ncls_cli.text.script import HAN, join_chinese_lines

with warnings.catch_warnings(action="ignore"):  # it warns that SOCKS support is missing
    import trafilatura

_NOT_THE_ARTICLE = (
    "//pre | //nav | //script | //style | //noscript | //template | //footer | //aside"
)
# A wrapper may be named for the notice too, but it has the headline or many words in it.
_COOKIE_NOTICES = (
    "//div[contains(concat(@id, @class), 'cookie') or contains(concat(@id, @class), 'consent')]"
    "[not(.//h1 or .//article or ancestor::article)][string-length(normalize-space()) < 600]"
)
_BLOCKS = ("p", "head", "item", "quote", "row", "lb", "list", "table")
_SITE_NAME = re.compile(rf"\s[-|–—·]\s[^-|–—·]*$|[_|].*$|(?<=[{HAN}])(?:-+[{HAN}]{{2,8}})+$")
_MOST_UNDECODED = 0.002  # of the characters; a real page may have a stray byte

logging.getLogger("trafilatura").setLevel(logging.CRITICAL)


def read_article(data: bytes, encoding: str) -> Article:
    """Extract a page's article. An encoding that the page declares comes before --encoding."""
    # A page that was saved again as UTF-8 still declares what it once was.
    is_utf8 = "\ufffd" not in data.decode(errors="replace") and b"\0" not in data
    declared = "utf-8" if is_utf8 else html_body_declared_encoding(data)
    name, text = html_to_unicode(f"charset={declared or encoding}", data)
    if text.count("\ufffd") > _MOST_UNDECODED * len(text) or "\0" in text:
        raise BadRecord(f"the text is not {name.upper()}; name its encoding with --encoding")
    text = join_chinese_lines(re.sub(r"^\s*<\?xml[^>]*>", "", text))
    markup = text if "<html" in text[:4096].lower() else f"<html><body>{text}"
    if (page := trafilatura.load_html(markup)) is None:
        raise BadRecord("no text was found in it")
    for element in page.xpath(_NOT_THE_ARTICLE):
        element.drop_tree()
    for element in page.xpath(_COOKIE_NOTICES):
        if "cookie" in element.text_content().lower():
            element.drop_tree()
    own_name = " ".join((page.findtext(".//title") or "").split())
    headings = [" ".join(each.text_content().split()) for each in page.xpath("//h1")]
    # A site's logo may be an h1 too, and the page's name usually begins with its headline.
    titles = [heading for heading in headings if heading]
    titles.sort(key=lambda heading: not own_name.startswith(heading))
    title = titles[0] if titles else _SITE_NAME.sub("", own_name)
    found = trafilatura.bare_extraction(page, include_comments=False, with_metadata=False)
    body = getattr(found, "body", None)
    if body is None:
        raise BadRecord("no article was found in it; its text may be loaded by a script")
    for element in body.iter():
        element.text = re.sub(r"\s+", " ", element.text or "")
        element.tail = re.sub(r"\s+", " ", element.tail or "")
    for element in body.iter(*_BLOCKS):
        if not any(each.tag == "cell" for each in element.iterancestors()):
            element.text, element.tail = f"\n{element.text}", f"\n{element.tail}"
    for cell in body.iter("cell"):
        if cell.getnext() is not None:
            cell.tail += " | "
    return Article(title, "".join(body.itertext()).split("\n"))
