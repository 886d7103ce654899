"""Removing what stands around a PDF's text: running heads, page numbers and line numbers."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise

from ncls_cli.documents.pdf.lines import Line

_NUMBER = re.compile(r"\d{1,6}")
_ONLY_A_NUMBER = re.compile(r"[-–—(\[·\s]*(\d{1,6}|[ivx]{1,5})[-–—)\]·\s]*")
_SAYS_PAGE = re.compile(r"(?i)\bpage\b|\bp\. ?\d|页|頁|\bseite\b|^\W*\d+ ?(?:/|of) ?\d+\W*$")
_PAGE_LABEL = re.compile(r"(?i)\W*(?:page |p\. ?|第 ?)\d+ ?页?\W*(?:(?:of|共)? ?\d+ ?页?)?\W*")
_ENDS_SENTENCE = re.compile(r"[.!?。！？]$")
_RUNS_ON = re.compile(r"[a-z,\u4e00-\u9fff，]$")
_YEARS = range(1900, 2100)
_APART = 1.6  # times its size, from the baseline of the page's other text


def remove_running_lines(pages: list[list[Line]]) -> list[str]:
    """Remove what the margins of several pages share. Returns each sentence among it, once.

    Lines that differ in a figure are the same only if that figure counts the pages.
    """
    found: dict[Hashable, dict[int, list[Line]]] = defaultdict(dict)
    running: set[Line] = set()
    for number, page in enumerate(pages):
        for line in _outer_lines(page):
            bare = _ONLY_A_NUMBER.fullmatch(line.text)
            is_number = bare and _could_be_page(bare[1], number, len(pages))
            if _PAGE_LABEL.fullmatch(line.text) or (is_number and _is_alone(line, page)):
                running.add(line)
            for key in _keys(line, number, len(pages)):
                found[key].setdefault(number, []).append(line)
    least = 2 if len(pages) < 8 else 3
    for places in found.values():
        if len(places) >= least:
            running.update(line for lines in places.values() for line in lines)
    sentences = []
    for page in pages:
        if running.issuperset(page) and not any(_ONLY_A_NUMBER.fullmatch(x.text) for x in page):
            continue  # pages that say the same are not all margin
        sentences += [x.text for x in page if x in running and _ENDS_SENTENCE.search(x.text)]
        page[:] = [line for line in page if line not in running]
    return list(dict.fromkeys(sentences))


def _could_be_page(figure: str, page: int, pages: int) -> bool:
    """Whether a number needs no other page to show that it counts the pages."""
    if figure.isalpha() or int(figure) == page + 1:
        return True
    return pages == 1 and len(figure) < 4  # a page out of a longer document


def _is_alone(line: Line, page: list[Line]) -> bool:
    return all(x is line or abs(x.baseline - line.baseline) >= line.size for x in page)


def _keys(line: Line, page: int, pages: int) -> Iterator[Hashable]:
    """What another page's line must have in common with this one to be the same."""
    text, size = line.text, round(line.size)
    if line.in_margin and any(map(str.isalpha, text)):
        yield text, size
    is_label = _ONLY_A_NUMBER.fullmatch(text) or _SAYS_PAGE.search(text)
    for figure in _NUMBER.finditer(text):
        at_edge = figure.start() == 0 or figure.end() == len(text)
        is_year = int(figure[0]) in _YEARS and not _SAYS_PAGE.search(text)
        if (is_label or (at_edge and pages > 3 and len(text) > 20)) and not is_year:
            yield text[: figure.start()], text[figure.end() :], size, int(figure[0]) - page


def _outer_lines(page: list[Line]) -> Iterator[Line]:
    """The lines in a margin that a gap parts from the text, and a number alone under the text."""
    downwards = sorted(page, key=lambda line: line.baseline)
    for ordered in (downwards, downwards[::-1]):
        count = 0
        for place, line in enumerate(ordered):
            is_low_number = not place and ordered is not downwards and line.text.isdigit()
            if not (line.in_margin or is_low_number):
                break
            following = ordered[place + 1 : place + 2]
            if not following or abs(following[0].baseline - line.baseline) > _APART * line.size:
                count = place + 1
        yield from ordered[:count]


def remove_line_numbers(page: list[Line]) -> None:
    """Remove numbers that count up beside running text. A table's or a list's own stay."""
    numbers = [line for line in page if line.text.isdecimal() and len(line.text) < 5]
    if len(numbers) < 2:
        return
    others = [line for line in page if not line.text.isdecimal()]
    if not others:
        return
    left, right = min(line.left for line in others), max(line.right for line in others)
    for side in ([n for n in numbers if n.right <= left], [n for n in numbers if n.left >= right]):
        side.sort(key=lambda line: line.baseline)
        steps = {int(below.text) - int(above.text) for above, below in pairwise(side)}
        if (
            steps in ({1}, {5}, {10})
            and int(side[0].text) not in _YEARS
            and _count_lines(side, others)
        ):
            page[:] = [line for line in page if line not in side]


def _count_lines(numbers: list[Line], others: list[Line]) -> bool:
    beside = [
        [line for line in others if abs(line.baseline - number.baseline) < 0.5 * line.size]
        for number in numbers
    ]
    if len(numbers) >= 20 and not all(beside):
        return True  # a court's paper numbers its empty lines too
    texts = [lines[0] for lines in beside if len(lines) == 1]
    wrapped = [x for x in texts if _RUNS_ON.search(x.text) and x.right - x.left > 20 * x.size]
    return 3 * len(wrapped) >= len(numbers)
