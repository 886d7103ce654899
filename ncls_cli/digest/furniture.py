"""A story without what each site puts around it, in which its reprints are free to differ."""

import re
from typing import NamedTuple

from ncls_cli.text.chinese import to_simplified
from ncls_cli.text.datelines import without_dateline
from ncls_cli.text.normalization import normalize
from ncls_cli.text.notices import is_notice
from ncls_cli.text.roles import role_by_wording
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.verbatim import without_addresses

_LONGEST_STAMP = 100  # characters
_EDGE_LINES = 4  # at each end of a text. Further in, a line with a date belongs to the story.

_SENTENCE_END = re.compile(r"[。！？]|[.!?][\"'”’)]*(?:\s|$)")
_DATE = (
    r"(?:\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?|\d\d?/\d\d?/\d{4}"
    r"|[A-Z][a-z]+\.? \d\d?,? \d{4}|\d\d? [A-Z][a-z]+,? \d{4})"
)
_STAMP = re.compile(
    rf"^(?:[A-Z][a-z]+day,? )?{_DATE}|^(?:By|Published|Updated|Posted) "
    r"|(?i:\d (?:comments?|views|shares|min(?:ute)?s? read)|\d \w+ ago)"
    r"|(?:阅读|浏览|点击|评论)[量数次 ：:(（]{0,4}\d"
)


class Line(NamedTuple):
    text: str
    is_prose: bool  # else a headline, a row of a table or the like


def story_lines(text: str, roles: object = None) -> list[Line]:
    """The lines without bylines, captions, time stamps and notices. `roles` is the reader's."""
    set_apart = _captions_and_bylines(roles)
    kept = [line for line in text.split("\n") if line.strip() and line not in set_apart]
    lines = []
    for place, line in enumerate(to_simplified(normalize("\n".join(kept))).split("\n")):
        line = without_dateline(line.strip())
        is_prose = _SENTENCE_END.search(line) is not None
        # A date in the headline is a figure of the story, as in "Prices of 5 March".
        may_be_stamp = place > 0 and min(place, len(kept) - 1 - place) < _EDGE_LINES
        if role_by_wording(line) or (may_be_stamp and not is_prose and _is_stamp(line)):
            continue
        sentences = (sentence for sentence in split_sentences(line) if not is_notice(sentence))
        if line := without_addresses(" ".join(sentences)).strip():
            lines.append(Line(line, is_prose))
    return lines or [Line(text, True)]


def _is_stamp(line: str) -> bool:
    is_row = " | " in line
    return len(line) <= _LONGEST_STAMP and not is_row and _STAMP.search(line) is not None


def _captions_and_bylines(roles: object) -> set[str]:
    if not isinstance(roles, dict):
        return set()
    listed = [roles.get(role) for role in ("caption", "byline")]
    return {str(line) for lines in listed if isinstance(lines, list) for line in lines}
