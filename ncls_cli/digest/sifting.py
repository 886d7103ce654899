"""Which documents get a summary: not those delivered before, and one of each story's reprints."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from ncls_cli.digest.fingerprint import Fingerprint, take_fingerprint, text_hash
from ncls_cli.digest.merging import Merger
from ncls_cli.digest.seen import SeenFile
from ncls_cli.jsonl import Record
from ncls_cli.processing import Unread, Window
from ncls_cli.records import Located, get_text

# It is told the stage, how many documents of it are done, and how many there are if that is known.
Progress = Callable[[str, int, int | None], None]

_STORIES_AT_ONCE, _WINDOW_CHARACTERS = 32, 2**20


@dataclass
class Sifter:
    text_field: str = "document"
    merge: bool = False
    seen: SeenFile | None = None
    progress: Progress = lambda stage, done, total: None
    delivered_before: int = 0
    reprints: int = 0

    def sift(self, windows: Iterable[Window], total: int | None = None) -> Iterator[Window]:
        """Yield the documents to summarize. With `merge`, all must be read before the first."""
        if self.merge:
            return self._merged(self._counted("reading", windows, total))
        windows = self._counted("summarizing", windows, total)
        return windows if self.seen is None else map(self._unseen, windows)

    def withdraw(self, record: Record) -> None:
        """Take note that a document has failed, so that the next run tries it again."""
        if self.seen and self.text_field in record:
            self.seen.withdraw(text_hash(get_text(record, self.text_field)))

    def _counted(
        self, stage: str, windows: Iterable[Window], total: int | None
    ) -> Iterator[Window]:
        done = 0
        self.progress(stage, done, total)
        for window in windows:
            yield window
            done += len(window)
            self.progress(stage, done, total)

    def _unseen(self, window: Window) -> Window:
        kept: list[Located[Record] | Unread] = []
        for item in window:
            if isinstance(item, Unread):
                kept.append(item)
            elif fingerprint := self._fingerprint_if_new(item.value):
                kept.append(item)
                self._expect([fingerprint])
        return kept

    def _merged(self, windows: Iterable[Window]) -> Iterator[Window]:
        with closing(Merger()) as merger:
            for window in windows:
                for item in window:
                    if isinstance(item, Unread):
                        yield [item]
                    elif fingerprint := self._fingerprint_if_new(item.value):
                        merger.add(item, fingerprint)
            for done in merger.compare():
                self.progress("comparing", done, merger.documents)
            self.reprints = merger.reprints
            stories = merger.documents - merger.reprints
            yield from self._counted("summarizing", self._story_windows(merger), stories)

    def _story_windows(self, merger: Merger) -> Iterator[Window]:
        window, characters = [], 0
        for item, fingerprints in merger.stories():
            self._expect(fingerprints)
            window.append(item)
            characters += len(get_text(item.value, self.text_field))
            if len(window) == _STORIES_AT_ONCE or characters > _WINDOW_CHARACTERS:
                yield window
                window, characters = [], 0
        if window:
            yield window

    def _fingerprint_if_new(self, record: Record) -> Fingerprint | None:
        fingerprint = take_fingerprint(record, self.text_field)
        seen = self.seen
        if seen and (seen.has_text(fingerprint) or (self.merge and seen.has_story(fingerprint))):
            self.delivered_before += 1
            return None
        return fingerprint

    def _expect(self, story: list[Fingerprint]) -> None:
        if self.seen:
            self.seen.expect(story)
