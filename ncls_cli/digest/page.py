"""The digest as one HTML page, which needs no network and no script."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from tempfile import SpooledTemporaryFile
from typing import Any

from jinja2 import PackageLoader
from markupsafe import Markup

from ncls_cli.digest.story import file_name, shown, story_of
from ncls_cli.digest.wording import Wording, language_tag
from ncls_cli.jsonl import Record
from ncls_cli.processing import cause_of_failure
from ncls_cli.reporting.rendering import TEMPLATES

_TEMPLATES = TEMPLATES.overlay(loader=PackageLoader(__package__))
_IN_MEMORY_BYTES, _CHUNK_CHARACTERS = 2**20, 2**16


def render_digest(records: Iterable[Record], language: str | None = None) -> str:
    """The page for records that `summarize` wrote. One that failed is listed with its error."""
    with closing(DigestPage(language)) as page:
        for number, record in enumerate(records, 1):
            if (cause := cause_of_failure(record)) is None:
                page.add(record)
            else:
                page.add_failure(record.get("id", number), cause)
        return b"".join(page.chunks()).decode()


@dataclass
class Counts:
    stories: int = 0
    doubtful: int = 0
    reprints: int = 0
    delivered: int = 0  # by earlier runs, and so left out
    failures: int = 0


class _Section:
    """HTML that waits for the page's head, on disk once there is much of it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(  # noqa: SIM115
            _IN_MEMORY_BYTES, "w+", encoding="utf-8", errors="replace"
        )

    def add(self, html: Markup) -> None:
        self._file.write(html)

    def __iter__(self) -> Iterator[Markup]:
        self._file.seek(0)
        while chunk := self._file.read(_CHUNK_CHARACTERS):
            yield Markup(chunk)

    def close(self) -> None:
        self._file.close()


class DigestPage:
    """Takes stories one at a time. Its own words are in `language`, or in that of most of them."""

    def __init__(self, language: str | None = None) -> None:
        self.counts = Counts()
        self._language = language and language_tag(language)
        self._languages: Counter[str] = Counter()
        self._models: dict[str, None] = {}
        self._contents, self._stories, self._failures = _Section(), _Section(), _Section()
        self._parts: Any = _TEMPLATES.get_template("parts.html").module

    def add(self, record: Record) -> None:
        self.counts.stories += 1
        story = story_of(record, self.counts.stories)
        self.counts.doubtful += story.is_doubtful
        self.counts.reprints += len(story.reprints) + story.more_reprints
        self._languages[story.wording.language] += 1
        self._models |= dict.fromkeys(map(file_name, record.get("models") or ()))
        self._contents.add(self._parts.entry(story))
        self._stories.add(self._parts.article(story))

    def add_failure(self, name: object, cause: str) -> None:
        self.counts.failures += 1
        self._failures.add(self._parts.failure(file_name(name), shown(cause)))

    def chunks(self, is_complete: bool = True) -> Iterator[bytes]:
        """The page in UTF-8. It says so if the run was cut short."""
        commonest = max(self._languages, key=self._languages.__getitem__, default="en")
        wording, today = Wording(self._language or commonest), date.today()
        pieces = _TEMPLATES.get_template("page.html").generate(
            say=wording,
            today=wording.date(today.year, today.month, today.day),
            counts=self.counts,
            is_complete=is_complete,
            contents=self._contents,
            stories=self._stories,
            failures=self._failures,
            models=list(self._models),
        )
        return (piece.encode("utf-8", "replace") for piece in pieces)

    def close(self) -> None:
        for section in (self._contents, self._stories, self._failures):
            section.close()
