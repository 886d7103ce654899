"""A sentence that was wrapped over several lines: finding it, and wrapping its translation."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ncls_cli.text.script import HAN, UNSPACED
from ncls_cli.text.verbatim import VERBATIM

_CLOSED = re.compile(r"[.!?:;。！？：；…](?:[\"'”’)）*_~\]]|</\w+>|\{\\[^{}]*\})*$")
_FULL_LINE, _NEARLY_FULL = 36, 0.7  # in columns, and as a share of the next line's
_BREAK = re.compile(
    # No line may begin like a list item, a heading or a quotation.
    rf"(?<=\S) (?![-+*#>=|~`\s]|\d+[.)]\s)|(?<=[{HAN}，。、；：！？])(?=[{HAN}])"
)
_UNBREAKABLE = re.compile(rf"{VERBATIM.pattern}|\]\([^()]*\)|<[^<>]*>|\$[^$]*\$|\{{[^{{}}]*\}}")


class LineBreak(NamedTuple):
    place: int  # in the sentence, once its lines are joined
    text: str  # the newline, with the indent or the quotation mark after it


def _columns(line: str) -> int:
    return len(line) + len(UNSPACED.findall(line))


def runs_on(line: str, following: str, in_subtitle: bool) -> bool:
    """Whether a line's last sentence seems to go on in the following line."""
    if _CLOSED.search(line[-40:]) or line.endswith("\\"):
        return False
    if line[-1] in ",，、" or (in_subtitle and line.isascii() == following.isascii()):
        return True
    if following.lstrip("*_[(")[:1].islower() and line.count(" ") > 1:
        return True
    return _columns(line) >= max(_FULL_LINE, _NEARLY_FULL * _columns(following))


def seam(line: str, following: str) -> str:
    """What stands for the break between two lines: a space, or in Chinese nothing."""
    return "" if UNSPACED.match(line[-1]) and UNSPACED.match(following[0]) else " "


def rewrap(translation: str, source: str, breaks: Sequence[LineBreak]) -> str:
    """Break a translation into as many lines as its source had, at about the same places."""
    if not breaks:
        return translation
    whole = [match.span() for match in _UNBREAKABLE.finditer(translation)]
    places = [
        match.span()
        for match in _BREAK.finditer(translation)
        if not any(start < match.start() < end for start, end in whole)
    ]
    pieces, done = [], 0
    for old in breaks:
        if translation == source:
            start = old.place
            end = start + 1 if source[start] == " " else start
        else:
            wanted = old.place * len(translation) / len(source)
            left = [(abs(start - wanted), start, end) for start, end in places if start > done]
            if not left:
                break
            _, start, end = min(left)
        pieces += [translation[done:start], old.text]
        done = end
    return "".join(pieces) + translation[done:]
