"""What the digest page shows of one record. A record's fields may hold anything at all."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import urlsplit

from ncls_cli.digest.marking import Doubt, MarkedLine, find_words, mark_line, note_on
from ncls_cli.digest.wording import Wording, language_tag
from ncls_cli.jsonl import Record
from ncls_cli.lines import without_escapes

_LONGEST_TITLE = 300  # characters
_MOST_REPRINTS_NAMED = 20
_TITLE = -1  # in place of a line's number
# These would turn the text after them round, and could make a figure or an address read otherwise.
_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")


class Link(NamedTuple):
    address: str
    site: str


@dataclass(frozen=True)
class Story:
    number: int
    wording: Wording
    source_lang: str
    name: str
    title: MarkedLine
    title_lang: str
    has_title: bool
    date: str
    link: Link | None
    lines: list[MarkedLine]
    notes: list[str]  # the doubts that are of no one line
    is_doubtful: bool
    reprints: list[str]
    more_reprints: int

    @property
    def plain_title(self) -> str:
        return "".join(piece.text for piece in self.title.text)


def story_of(record: Record, number: int) -> Story:
    wording = Wording(language_tag(shown(record.get("target_lang")) or "en"))
    source_lang = language_tag(shown(record.get("source_lang")))
    name = file_name(record.get("id", ""))
    texts = shown(record.get("output")).split("\n")
    sources = [shown(each) for each in _listed(record.get("evidence"))]
    if len(sources) != len(texts):
        sources = [""] * len(texts)
    by_line = _doubts_by_line(record, texts)
    lines = [
        mark_line(text, source, by_line.get(place, []), source_lang, wording)
        for place, (text, source) in enumerate(zip(texts, sources, strict=True))
        if text or source or place in by_line
    ]
    original = _shortened(shown(record.get("title")))
    title = _shortened(shown(record.get("output_title"))) or original
    reprints = [file_name(each) for each in _listed(record.get("duplicates"))]
    return Story(
        number=number,
        wording=wording,
        source_lang=source_lang,
        name=name,
        title=mark_line(title or name, original, by_line.get(_TITLE, []), source_lang, wording),
        title_lang=wording.language if record.get("output_title") else source_lang,
        has_title=bool(title),
        date=_date(shown(record.get("date")), wording),
        link=web_link(shown(record.get("url"))),
        lines=lines,
        notes=list(dict.fromkeys(note_on(doubt, wording) for doubt in by_line.get(None, []))),
        is_doubtful=bool(by_line),
        reprints=reprints[:_MOST_REPRINTS_NAMED],
        more_reprints=len(reprints[_MOST_REPRINTS_NAMED:]),
    )


def shown(value: object) -> str:
    """A field as text, without control characters."""
    return "" if value is None else _OVERRIDES.sub("", without_escapes(str(value)))


def file_name(name: object) -> str:
    """A page is forwarded, so it does not tell where on the sender's disk a file lies."""
    path = PurePath(shown(name))
    return path.name if path.is_absolute() else shown(name)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _shortened(title: str) -> str:
    return title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"


def _doubts_by_line(record: Record, lines: list[str]) -> dict[int | None, list[Doubt]]:
    by_line: dict[int | None, list[Doubt]] = {}
    for warning in _listed(record.get("warnings")):
        if not isinstance(warning, dict):
            continue
        doubt = Doubt(*(shown(warning.get(field)) for field in Doubt._fields))
        line = warning.get("line")
        if warning.get("field") == "output_title":
            line = _TITLE
        elif not (isinstance(line, int) and 0 <= line < len(lines)):
            holding = (place for place, text in enumerate(lines) if find_words(doubt.span, text))
            line = next(holding, 0 if len(lines) == 1 and doubt.expected else None)
        by_line.setdefault(line, []).append(doubt)
    return by_line


def _date(text: str, wording: Wording) -> str:
    with suppress(ValueError):
        day = date.fromisoformat(text[:10])
        return wording.date(day.year, day.month, day.day)
    return _shortened(text)


def web_link(address: str) -> Link | None:
    """Only to the web, and only where every browser would go to the site that is shown."""
    with suppress(ValueError):
        parts = urlsplit(address)
        is_plain = not re.search(r"[@\\\s]", parts.netloc) and not re.search(r"[\t\n]|^\s", address)
        if parts.scheme in ("http", "https") and parts.hostname and is_plain:
            return Link(address, parts.hostname.removeprefix("www."))
    return None
