"""A story without what each site puts around it, in which its reprints are free to differ."""

import re
from typing import NamedTuple

from ncls_cli.text.chinese import to_simplified
from ncls_cli.text.normalization import normalize
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.verbatim import without_addresses

_LONGEST_STAMP, _LONGEST_NOTICE = 100, 200  # characters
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
_NOTICE = re.compile(
    r"©|(?i:all rights reserved|^\W?copyright\b|^\W?(?:source|editor|published|updated)\b ?[:|])"
    r"|(?i:(?:originally|first) (?:published|appeared) (?:on|in|at|by)\b)"
    r"|版权所有|未经.{0,12}(?:授权|许可)|转载请|本文(?:转载|来源|来自)|免责声明|ICP[备证]"
    r"|^\W?(?:来源|责任编辑|责编|编辑|作者|原标题|发布时间) ?[：:]"
)
_DATELINE = re.compile(
    r"^[^，。]{0,20}?\d\d?月\d\d?日 ?(?:电|讯|消息|报道)[：:，, ]?(?: ?[(（][^()（）]{0,40}[)）])?"
    r"|^[A-Z][^.!?]{0,40}\.? ?\d{0,2} ?\((?:[A-Z]\w+ ?){1,3}\) ?[-–—]+"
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
        line = _DATELINE.sub("", line.strip())
        is_prose = _SENTENCE_END.search(line) is not None
        is_at_edge = min(place, len(kept) - 1 - place) < _EDGE_LINES
        if is_at_edge and not is_prose and len(line) <= _LONGEST_STAMP and _is_stamp(line, place):
            continue
        if line := without_addresses(_without_notices(line)).strip():
            lines.append(Line(line, is_prose))
    return lines or [Line(text, True)]


def _is_stamp(line: str, place: int) -> bool:
    is_headline, is_row = place == 0 and not re.search(r"\d:\d\d", line), " | " in line
    return not is_headline and not is_row and _STAMP.search(line) is not None


def _without_notices(line: str) -> str:
    if not _NOTICE.search(line):
        return line
    sentences = split_sentences(line)
    return " ".join(s for s in sentences if len(s) > _LONGEST_NOTICE or not _NOTICE.search(s))


def _captions_and_bylines(roles: object) -> set[str]:
    if not isinstance(roles, dict):
        return set()
    listed = [roles.get(role) for role in ("caption", "byline")]
    return {str(line) for lines in listed if isinstance(lines, list) for line in lines}
