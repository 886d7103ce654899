"""What one check finds, before it is worded as a warning."""

from typing import NamedTuple


class Doubt(NamedTuple):
    span: str | None  # the output's words, or None where something is missing from it
    expected: str | None = None  # the source's words
    reason: str = ""  # where one check finds several things

    def covers(self, other: "Doubt") -> bool:
        return bool(self.span and other.span and other.span in self.span)
