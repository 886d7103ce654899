"""A page's headline, date and address."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from ncls_cli.documents.dates import find_date
from ncls_cli.documents.html.blocks import HEADINGS, Block
from ncls_cli.documents.inline import plain_line
from ncls_cli.text.script import HAN

_TITLE_TAGS = ("og:title", "twitter:title", "articletitle")
_DATE_TAGS = (
    *("article:published_time", "datepublished", "og:published_time", "og:release_date"),
    *("pubdate", "publishdate", "publish_date", "publish-date", "publication_date"),
    *("citation_publication_date", "dc.date.issued", "dcterms.issued", "sailthru.date"),
    *("article:published", "dc.date", "dcterms.date", "date"),
)
_JSON_DATE = re.compile(r'"(?:datePublished|pubDate)"\s*:\s*"([^"]{8,40})"')
_SAVED_FROM = re.compile(
    r"<!--\s*saved from url=\(\d+\)(\S+)|Page saved with SingleFile\s+url: (\S+)"
)
_WEB_ADDRESS = re.compile(r"https?://[^\s/<>\"]+[^\s<>\"]*", re.IGNORECASE)
_SEPARATOR = re.compile(rf"\s[-–—·»/]+\s|\s?(?:[_|｜]|--|::)+\s?|(?<=[{HAN}？！”》）])-(?=[{HAN}])")
_NOT_LETTERS = re.compile(r"[\W_]+")
_NAMED_AS_TITLE = re.compile(r"tit|headline")
_BREADCRUMBS = re.compile(r".{0,6}(?:首页|当前位置)|Home ?[>»/]")
_PUBLISHED = re.compile(r"发[布表](?:日期|时间) ?[:：]")
_LONGEST_HEADLINE, _LONGEST_DATELINE = 300, 120  # characters
_SHORTEST_LINKED_HEADLINE = 25  # bytes
_NEAR = 12  # paragraphs


class Metadata(NamedTuple):
    titles: list[str]  # what the page calls itself, perhaps with the site's name
    site: str
    date: str
    url: str


def read_metadata(tree: LexborHTMLParser, markup: str) -> Metadata:
    """What the page says of itself in its tags."""
    tags: dict[str, str] = {}
    for node in tree.css("meta[content]"):
        attributes = node.attributes
        for name in filter(None, map(attributes.get, ("property", "name", "itemprop"))):
            tags.setdefault(name.lower(), (attributes["content"] or "").strip())
    titles = [tags.get(name, "") for name in _TITLE_TAGS]
    titles += [node.text() for node in tree.css("title:not(svg title)")[:1]]
    dates = [tags.get(name, "") for name in _DATE_TAGS]
    for script in tree.css('script[type="application/ld+json"]'):
        dates += _JSON_DATE.findall(script.text())[:1]
    for node in tree.css('[itemprop="datePublished"], time[pubdate], header time')[:1]:
        attributes = node.attributes
        dates.append(attributes.get("datetime") or attributes.get("content") or node.text())
    urls = [node.attributes.get("href") or "" for node in tree.css('link[rel="canonical"]')]
    urls.append(tags.get("og:url", ""))
    if saved := _SAVED_FROM.search(markup, 0, 2000):
        urls.append(saved[1] or saved[2])
    return Metadata(
        [title for title in map(plain_line, titles) if title],
        tags.get("og:site_name") or tags.get("sitename") or "",
        next(filter(None, map(find_date, dates)), ""),
        next(filter(None, map(web_address, urls)), ""),
    )


def web_address(text: str) -> str:
    """The text if it is an http or https address, and else the empty string."""
    return text.strip() if _WEB_ADDRESS.fullmatch(text.strip()) else ""


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


def without_site_name(title: str, site: str) -> str:
    """The part of a page's name that is its headline."""
    parts = [part for part in _SEPARATOR.split(title) if _letters(part) not in ("", _letters(site))]
    if not parts:
        return title
    longest = max(parts, key=len)
    if len(longest) > 2 * len(parts[0]) and longest is parts[-1]:
        return longest  # the site's name comes first
    return title[title.find(parts[0]) : title.find(longest) + len(longest)]


def headline_by_name(blocks: Sequence[Block], metadata: Metadata) -> int | None:
    """The place of the paragraph that the page is named after. A logo is not: it is a link."""
    names = [_letters(title) for title in metadata.titles]
    headlines = [_letters(without_site_name(each, metadata.site)) for each in metadata.titles]
    best, best_rank = None, (False, False, False, 0)
    for place, block in enumerate(blocks):
        if len(block.text) > _LONGEST_HEADLINE or not (letters := _letters(block.text)):
            continue
        is_heading = block.role == "heading"
        if letters in headlines or any(
            letters in name
            and (letters in headline or headline in letters)
            and len(letters) >= (0.5 if is_heading else 0.8) * len(headline)
            for name, headline in zip(names, headlines, strict=True)
        ):
            if _is_logo(block) and len(block.text.encode()) < _SHORTEST_LINKED_HEADLINE:
                continue
            is_named = _NAMED_AS_TITLE.search(block.box.classes + block.box.id) is not None
            rank = (block.box.tag == "h1", is_heading or is_named, not block.linked, len(letters))
            if rank > best_rank:
                best, best_rank = place, rank
    return best


def headline_by_place(blocks: Sequence[Block], start: int) -> int | None:
    """The place of the highest heading that stands just before the article or opens it."""
    near = [
        place
        for place in range(max(0, start - _NEAR), min(len(blocks), start + 1))
        if blocks[place].box.tag in HEADINGS
        and not (_is_logo(blocks[place]) or _BREADCRUMBS.match(blocks[place].text))
    ]
    return min(near, key=lambda place: (blocks[place].box.tag, -place), default=None)


def _is_logo(block: Block) -> bool:
    boxes = [block.box, block.box.parent or block.box]
    named = any(re.search("logo|brand|site-?(?:title|name)", box.classes + box.id) for box in boxes)
    return named or 2 * block.linked > len(block.text)


def date_beside(blocks: Sequence[Block], headline: int | None, start: int) -> str:
    """The date in a short line under the headline, or else just above the article."""
    first = max(0, start - 3) if headline is None else headline + 1
    for block in blocks[first : min(first + _NEAR, max(first, start) + 2)]:
        is_sentence = block.text.endswith(("。", ".")) or "，" in block.text
        if len(block.text) > _LONGEST_DATELINE or is_sentence or block.is_row:
            continue
        if date := find_date(block.text):
            return date
    return ""


def labelled_date(blocks: Sequence[Block], end: int) -> str:
    """The day of publication just under the article. Several would be those of other articles."""
    lines = (block.text for block in blocks[end : end + _NEAR] if _PUBLISHED.match(block.text))
    dates = set(map(find_date, lines))
    return dates.pop() if len(dates) == 1 else ""
