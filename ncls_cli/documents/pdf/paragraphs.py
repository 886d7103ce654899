"""From the lines of a PDF's pages to its title, paragraphs and notes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ncls_cli.documents.article import Article, Paragraph
from ncls_cli.documents.inline import RAISE
from ncls_cli.documents.pdf.columns import columns_of
from ncls_cli.documents.pdf.lines import Line, lines_of, usual_size
from ncls_cli.documents.pdf.margins import remove_line_numbers, remove_running_lines
from ncls_cli.documents.pdf.right_to_left import in_reading_order, is_right_to_left
from ncls_cli.documents.pdf.spans import DrawnPage
from ncls_cli.text.roles import Role
from ncls_cli.text.unwrapping import unwrap

_SENTENCE_END = re.compile(r"[.!?:。！？：؟][\W\d]{0,6}$")
_BULLET = re.compile(rf"[•▪◦●■☐☑{RAISE}]|\[\d+\] ")
_NOTE_MARK = re.compile(rf"[{RAISE}*†‡§¹²³⁴-⁹①-⑳]|\[?\d{{1,3}}[].)]? ?[^\W\d]|注[ \d：:]")
_LARGER, _SMALLER = 1.15, 0.93  # than the running text
_LONGEST_HEADING = 150  # characters


def article_of(drawn: list[DrawnPage]) -> Article:
    """Put the pages' text in reading order. Footnotes and text in other directions come last."""
    pages = list(map(lines_of, drawn))
    for page in pages:
        remove_line_numbers(page.lines)
    asides = remove_running_lines([page.lines for page in pages])
    size = usual_size(line for page in pages for line in page.lines)
    title = _title(pages[0].lines, size)
    pages[0].lines = [line for line in pages[0].lines if line not in title]
    columns, notes, turned = list[list[Line]](), list[list[Line]](), list[list[Line]]()
    for page in pages:
        for column in columns_of(page.lines):
            start = _start_of_notes(column, size)
            columns.append(column[:start])
            notes.append(column[start:])
        turned += [column for lines in page.others for column in columns_of(lines)]
    paragraphs = [*_paragraphs(columns, size), *_paragraphs(notes, size, "note")]
    # A stamp up the margin is the same on every page.
    for column in {tuple(line.text for line in each): each for each in turned}.values():
        paragraphs += _paragraphs([column], size, "note" if len(column) < 3 else None)
    paragraphs += [Paragraph(in_reading_order(text), "note") for text in asides]
    return Article("\n".join(in_reading_order(line.text) for line in title), paragraphs)


def _title(page: list[Line], usual: float) -> list[Line]:
    """The first lines in the first page's largest size, if that is larger than the text's."""
    lines = [
        line for line in page if len(line.text) > 3 or (line.text.isalpha() and len(line.text) > 1)
    ]
    largest = max((line.size for line in lines), default=0)
    if largest <= _LARGER * usual:
        return []
    heading = [line for line in lines if line.size > 0.97 * largest]
    heading.sort(key=lambda line: (round(line.baseline), line.left))
    title = heading[:1]
    for above, line in pairwise(heading):
        if line.baseline - above.baseline > 2.2 * largest:
            break
        if line.left > above.right + 2 * largest:
            return []  # the heads of a table's columns
        title.append(line)
    return title if sum(len(line.text) for line in title) < 2 * _LONGEST_HEADING else []


def _start_of_notes(column: list[Line], usual: float) -> int:
    """Where the small print at the foot of a column begins: its length, if there is none."""
    start = len(column)
    while start and column[start - 1].size < _SMALLER * usual:
        start -= 1
    for place in range(start, len(column)):
        line = column[place]
        is_apart = place > 0 and line.baseline - column[place - 1].baseline > 1.6 * line.size
        if _NOTE_MARK.match(line.text) and (is_apart or line.text[0] == RAISE):
            return place
        if (
            is_apart
            and not line.is_row
            and (line.in_margin or _is_cut_short(column[place - 1], usual))
        ):
            return place
    return len(column)


def _is_cut_short(line: Line, usual: float) -> bool:
    """Whether it is a line of running text whose sentence goes on elsewhere."""
    is_text = line.size >= _SMALLER * usual and line.right - line.left > 15 * line.size
    return is_text and not line.is_row and not _SENTENCE_END.search(line.text[-8:])


def _paragraphs(
    columns: list[list[Line]], usual: float, role: Role | None = None
) -> list[Paragraph]:
    groups: list[list[Line]] = []
    for line, opens in _with_breaks([column for column in columns if column]):
        if opens:
            groups.append([])
        groups[-1].append(line)
    # The whole text is unwrapped at once, since its own spelling decides a broken word's hyphen.
    texts = ("\n".join(line.text for line in group) for group in groups)
    paragraphs = []
    for group, text in zip(groups, unwrap("\n\n".join(texts)).split("\n"), strict=False):
        is_large = group[0].size > _LARGER * usual and len(text) < _LONGEST_HEADING
        is_heading = is_large and not group[0].is_row and not text.endswith((".", "。"))
        paragraphs.append(Paragraph(text, role or ("heading" if is_heading else None)))
    return paragraphs


def _with_breaks(columns: list[list[Line]]) -> Iterator[tuple[Line, bool]]:
    """Each line, and whether it opens a paragraph."""
    previous, ended, was_short = None, False, False
    for column in columns:
        if is_right_to_left(" ".join(line.text for line in column[:3])):
            for line in column:
                line.left, line.right = -line.right, -line.left
        left, right = min(line.left for line in column), max(line.right for line in column)
        steps = sorted(
            below.baseline - above.baseline
            for above, below in pairwise(column)
            if not (above.is_row or below.is_row)
        )
        usual = steps[len(steps) // 3] if steps else 0
        for place, line in enumerate(column):
            line.text = in_reading_order(line.text)
            if previous is None or previous.is_row or line.is_row or _BULLET.match(line.text):
                opens = True
            elif line.text[0].islower() and not ended:
                opens = False
            else:
                step = line.baseline - previous.baseline
                is_full = right - previous.right < line.size and not ended
                least = (2.4 if is_full else 1.5) * line.size
                apart = place > 0 and (step > max(1.4 * usual, least) or step > 3.2 * line.size)
                indented = line.left - left > 0.8 * line.size and (
                    place == 0 or line.left > previous.left + 2
                )
                resized = abs(line.size - previous.size) > 0.07 * line.size
                opens = resized or apart or was_short or (ended and indented)
            yield line, opens
            ended = _SENTENCE_END.search(line.text[-8:]) is not None
            # The next line's first word would have fitted here, and so this one was not wrapped.
            spare = right - line.right
            previous, was_short = line, spare > (4 * line.size if ended else 0.4 * (right - left))
