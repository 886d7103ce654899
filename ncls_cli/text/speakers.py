"""Who says each paragraph of a transcript or an interview."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ncls_cli.text.script import HAN, has_han

_TIME = r"[\[(]?\d\d?:\d\d(?::\d\d)?[\])]?"
_WORD = r"[A-Z][\w.'’-]*+"
_LABEL = re.compile(
    rf"(?:{_TIME} ?)?(?P<name>[{HAN}A-Z·][{HAN}A-Za-z·\d]{{0,19}}(?<![A-Za-z]{{2}})"
    rf"|{_WORD}(?:,? (?:{_WORD}|\d\d?|de|van|von|al)){{0,5}})"
    r"(?: ?[(（][^()（）]{1,40}[)）])?" + rf"(?:(?: {_TIME})?(?:：|:(?!\d|//)) *| +{_TIME}$)"
)
_NO_SPEAKER = re.compile(
    r".*(?:[说称道是有]|表示|指出|强调|介绍|认为|如下|包括|来源|编辑|作者|标题|时间|日期|地点|电话|地址|摘要|提示)$"
    r"|[备附]?注|例如|比如|附件\d*|第.{1,3}[条章节步]"
    r"|(?i:note|source|update|photo|date|time|subject|from|to|cc|tags|example|warning|tip"
    r"|(?:step|figure|table|chapter|part) \d+)"
)
_INTERVIEWER = re.compile(
    r".{0,12}(?:记者|主持人)|问|(?i:q|question|reporter|interviewer|moderator|host|operator)"
)
_SPEECH = re.compile(rf"[。？?]|{_TIME}$")  # without it, 记者：王明 is a byline


class Turn(NamedTuple):
    text: str  # a paragraph, without its speaker's name
    label: str = ""  # the name and its colon, ready to stand before a sentence
    asks: bool = False  # whether the speaker only puts the questions


def turns_of(paragraphs: Sequence[str]) -> list[Turn]:
    """Each paragraph with its speaker, who holds the floor until the next one is named."""
    labels = [_LABEL.match(paragraph) for paragraph in paragraphs]
    labels = [each if each and not _NO_SPEAKER.fullmatch(each["name"]) else None for each in labels]
    if not _is_transcript(paragraphs, labels):
        return list(map(Turn, paragraphs))
    turns, name, label = [], "", ""
    for paragraph, found in zip(paragraphs, labels, strict=True):
        if found:
            name, paragraph = found["name"], paragraph[found.end() :]
            label = f"{name}：" if has_han(name) else f"{name}: "
        elif len(name) > 1 and name in paragraph:  # the writer has taken over, and tells of them
            name = label = ""
        turns.append(Turn(paragraph, label, _INTERVIEWER.fullmatch(name) is not None))
    return turns


def _is_transcript(paragraphs: Sequence[str], labels: Sequence[re.Match[str] | None]) -> bool:
    """Two speakers take turns, or one answers an interviewer, or nearly every paragraph has one."""
    names = Counter(label["name"] for label in labels if label)
    if len(names) < 2:
        return False
    is_asked = any(
        label and _INTERVIEWER.fullmatch(label["name"]) and _SPEECH.search(paragraph)
        for paragraph, label in zip(paragraphs, labels, strict=True)
    )
    take_turns = names.total() > len(names) and 10 * names.total() >= len(paragraphs)
    return is_asked or take_turns or 3 * names.total() >= 2 * len(paragraphs)
