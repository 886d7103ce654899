"""The paragraphs of a text whose line breaks were lost, or were set inside sentences."""

import re
from collections.abc import Iterator

from ncls_cli.text.script import HAN

_LOST_BREAK = re.compile(rf"[。！？]”? +[{HAN}“\d]")
_LEAST_LOST_BREAKS = 2
_CHARACTERS_A_SPACE = 8  # with more spaces than this, they stand between words
_SPACE = re.compile(rf"(?<=[{HAN}。！？”）》】—…]) +(?=[{HAN}“《（【■\d])")
_ENDS_PARAGRAPH = re.compile(r"(?:[。！？…]”?|——|摄|供图)$")
_PHOTO_CREDIT = re.compile(r"(?:\S{1,12} ){0,2}\S{0,12}(?:摄|供图)(?: |$)")
_GOES_ON = re.compile(r"(?:[电讯]|记者|通讯员)$|[，(（“][^。！？)）”]*$")
_SPACED_FIGURE = re.compile(rf"\d [{HAN}]")
_BREAK_AFTER_COMMA = re.compile(r"(?<=[，、])[^\S\n]*+\n\s*+")
_BEFORE_SPEAKER = re.compile(
    rf"(?<=[。！？]) *(?=[{HAN}]{{1,6}}：)|(?<=[a-z]{{4}}[.!?]) (?=[A-Z]\w*+(?: [A-Z]\w*+)?: )"
)
_LOOK_AROUND = 60  # characters


def paragraphs_of(text: str) -> Iterator[str]:
    """The lines, joined where one ends in a Chinese comma, and cut where a space was a break."""
    for line in filter(None, map(str.strip, _BREAK_AFTER_COMMA.sub("", text).split("\n"))):
        for paragraph in _cut_at_spaces(line) if _has_lost_its_breaks(line) else [line]:
            yield from _BEFORE_SPEAKER.split(paragraph)


def _has_lost_its_breaks(line: str) -> bool:
    """A scraper often joins a page's headings, captions and paragraphs with spaces."""
    if _CHARACTERS_A_SPACE * line.count(" ") > len(line):
        return False
    return " ■" in line or len(_LOST_BREAK.findall(line)) >= _LEAST_LOST_BREAKS


def _cut_at_spaces(line: str) -> Iterator[str]:
    start, spaces_figures = 0, _SPACED_FIGURE.search(line) is not None
    for space in _SPACE.finditer(line):
        before = line[max(start, space.start() - _LOOK_AROUND) : space.start()]
        after = line[space.end() : space.end() + _LOOK_AROUND]
        credit = _PHOTO_CREDIT.match(after)
        if credit and "。" not in credit[0] and not before.endswith("摄"):
            continue  # it stays with its caption
        is_inside = _GOES_ON.search(before) or (spaces_figures and after[0].isdigit())
        if _ENDS_PARAGRAPH.search(before) or after[0] == "■" or not is_inside:
            yield line[start : space.start()]
            start = space.end()
    yield line[start:]
