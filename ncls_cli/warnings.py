"""What may be wrong with one result. Results carry these, and a tally reports them at the end."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextWarning:
    kind: str
    detail: str  # the message for one text
    counted: str = ""  # the message for stderr, with {count} and perhaps {total}
    span: str | None = None  # the output's words that are in doubt
    expected: str | None = None  # what the source says, in its own words
    line: int | None = None  # from 0, in a summary of several lines
    field: str | None = None  # the one that is in doubt, if that is not "output"


Warnings = tuple[TextWarning, ...]


def merged(groups: Iterable[Warnings]) -> Warnings:
    return tuple(dict.fromkeys(warning for group in groups for warning in group))


class Tally:
    def __init__(self) -> None:
        self.total = 0
        self._counts: Counter[str] = Counter()

    def add(self, warnings: Warnings) -> None:
        """Count one more text, and its warnings."""
        self.total += 1
        lines = (each.counted or f"{{count}} of {{total}}: {each.detail}" for each in warnings)
        self._counts.update(list(dict.fromkeys(lines)))

    def report(self) -> None:
        for line, count in self._counts.items():
            line = line.replace("{count}", str(count)).replace("{total}", str(self.total))
            log.warning("%s", line)
