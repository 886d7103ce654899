"""Cutting a text into what is to be translated and what is not, so that it can be put together."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import NamedTuple

from ncls_cli.text.rewrapping import LineBreak, rewrap, runs_on, seam
from ncls_cli.text.script import UNSPACED
from ncls_cli.text.sentences import sentence_spans, split_sentences
from ncls_cli.text.unwrapping import looks_like_code
from ncls_cli.text.verbatim import TIME_LINE

_FENCE = re.compile(r"[ \t>]*+(?:(`{3,}+)[^`]*+|(~{3,}+).*+|(\$\$)\s*+)$")
FRONT_MATTER = re.compile(r"\ufeff?--- *\r?\n(?=[\w-]+:).*?\n---(?= *\r?\n| *$)", re.DOTALL)
# Indents, quotations, headings, bullets, numbers, check boxes and the labels of footnotes.
_LINE_START = re.compile(
    r"(?:[\s\ufeff]|>|#{1,6}(?=\s)|[-*+](?=\s)|\d{1,9}[.)](?=\s)"
    r"|\[[ xX]\](?=\s)|\[\^\w+\]:|\[!\w+\])*+"
)
_NO_PROSE = re.compile(r"\s*+\[[^]^]++\]: *+\S+.*|[\W\d_]*+")
# Blocks that may run over several lines: HTML's comments, scripts and tags, and WebVTT's own.
_HTML_BLOCK = re.compile(
    r"^ {0,3}(?:<!--.*?(?:-->|\Z)|<(script|style|pre)\b.*?(?:</\1>|\Z))"
    r"|</?[A-Za-z][\w-]*+(?:[ \t][^<>\r\n]{0,400}+)?"
    r"(?:\r?\n[ \t]*+[\w-]++=[^<>\r\n]{0,400}+){1,40}+\s*+/?>",
    re.DOTALL | re.MULTILINE,
)
_VTT_BLOCK = re.compile(
    r"(?:\A\ufeff?WEBVTT|(?<=\n\n)(?:NOTE|STYLE|REGION)|(?<=\n\r\n)(?:NOTE|STYLE|REGION))\b"
    rf".*+(?:\n(?!\r?$|{TIME_LINE.pattern}).++)*+|^.++(?=\n{TIME_LINE.pattern})",
    re.MULTILINE,
)
_SOFT_BREAK = re.compile(r" ?\r?\n[ \t>]*+")
_FULL_STOP = re.compile(r"[。！？：]|[.!?:](?!\w)")
_HIDDEN = "\0"
_CELL = re.compile(r"(?:\\.|`[^`\n]{1,400}`|[^|])++")
_LIST_ITEM = re.compile(r"\s*+(?:[-*+]|\d{1,9}[.)])\s")


class Segment(NamedTuple):
    text: str
    is_sentence: bool = False  # the sentence splitter made it, and not the user
    is_code: bool = False


def segments_of(text: str | list[str]) -> list[Segment]:
    """Cut a string into sentences and fenced blocks of code. A list is its own segments."""
    if not isinstance(text, str):
        return _given_segments(text)
    lines, segments = text.split("\n"), list[Segment]()
    for code, run in groupby(zip(_fenced(lines), lines, strict=True), itemgetter(0)):
        block = "\n".join(line for _, line in run)
        if code:
            segments.append(Segment(block.rstrip(), is_code=True))
        else:
            segments += [Segment(sentence, True) for sentence in split_sentences(block)]
    return segments


def _given_segments(texts: list[str]) -> list[Segment]:
    """A block of code may be one segment, or run over several segments of one line each."""
    across = _fenced(["" if "\n" in text else text for text in texts])
    segments = []
    for text, in_block in zip(texts, across, strict=True):
        if in_block or all(_fenced(text.split("\n"))):
            segments.append(Segment(text, is_code=True))
        else:
            segments.append(Segment(text.strip()))
    return segments


def _fenced(lines: Sequence[str]) -> list[bool]:
    """Whether each line is in a fenced block. A fence that is never closed opens none."""
    inside, opening, start = [False] * len(lines), "", 0
    for place, line in enumerate(lines):
        bare = line.strip(" \t\r>")
        if opening and bare.startswith(opening) and not bare.strip(" \t\r>" + opening):
            if _is_ornament(lines, start, place):
                opening, start = bare, place
            else:
                inside[start : place + 1], opening = [True] * (place + 1 - start), ""
        elif (fence := _FENCE.match(line.rstrip("\r"))) and (
            not opening or (fence[1] and _is_ornament(lines, start, place))
        ):
            opening, start = fence[1] or fence[2] or fence[3], place
    return inside


def _is_ornament(lines: Sequence[str], start: int, end: int) -> bool:
    """Whether a line of tildes underlines a heading or divides the text, as in a plain file."""
    tildes = lines[start].strip()
    if tildes.strip("~"):
        return False
    above = lines[start - 1].strip() if start else ""
    underlines = bool(above) and not above.endswith((":", "：")) and len(above) <= len(tildes) + 1
    return (underlines or len(tildes) > 3) and not looks_like_code(
        "\n".join(lines[start + 1 : end])
    )


@dataclass(frozen=True)
class TextLayout:
    """A Markdown page or a subtitle file, as its sentences and all that stands around them."""

    sentences: list[str]
    gaps: list[str]  # before each sentence, and after the last
    breaks: list[list[LineBreak]]  # within each sentence

    def filled(self, translations: Sequence[str]) -> str:
        """Put the text together again, with a translation in place of each sentence."""
        pieces = [self.gaps[0]]
        for place, (old, new) in enumerate(zip(self.sentences, translations, strict=True)):
            gap = self.gaps[place + 1]
            # Chinese has no space between its sentences, and English needs one.
            is_last = place + 1 == len(translations)
            if gap in ("", " ") and not is_last and _is_wide(old) != _is_wide(new):
                gap = "" if _is_wide(new) else " "
            if "|" in gap and "|" not in old:
                new = new.replace("|", r"\|")
            pieces += [rewrap(new, old, self.breaks[place]), gap]
        return "".join(pieces)


def _is_wide(sentence: str) -> bool:
    return UNSPACED.match(sentence.rstrip("”’\"')*_")[-1:]) is not None


def layout_of(text: str) -> TextLayout:
    """Find the sentences of a page's prose, and keep all else as the gaps between them."""
    sentences, gaps, breaks, done = [], [], [], 0
    for lines in _wrapped_together(text):
        joined, starts, seams = "", [], []  # for each line, its start in `joined` and in `text`
        for (start, end), following in zip_longest(lines, lines[1:]):
            starts.append((len(joined), start))
            joined += text[start:end]
            if following:
                seams.append(LineBreak(len(joined), text[end : following[0]]))
                joined += seam(joined, text[following[0]])
        for first, last in sentence_spans(joined):
            piece = joined[first:last]
            first, last = last - len(piece.lstrip()), first + len(piece.rstrip())
            gaps.append(text[done : _place_in_text(starts, first)])
            sentences.append(joined[first:last])
            inside = seams[bisect_right(seams, (first + 1,)) : bisect_right(seams, (last,))]
            breaks.append([LineBreak(place - first, mark) for place, mark in inside])
            done = _place_in_text(starts, last - 1) + 1
    return TextLayout(sentences, [*gaps, text[done:]], breaks)


def _place_in_text(starts: list[tuple[int, int]], place: int) -> int:
    joined_start, text_start = starts[bisect_right(starts, place, key=itemgetter(0)) - 1]
    return text_start + place - joined_start


def _wrapped_together(text: str) -> Iterator[list[tuple[int, int]]]:
    """The spans of prose, with those together through which a sentence runs on."""
    in_subtitle = TIME_LINE.search(text) is not None
    run: list[tuple[int, int]] = []

    def finished() -> list[list[tuple[int, int]]]:
        # Lines that never come to a full stop are a list, a poem or a transcript.
        is_closed = run and _FULL_STOP.search(text, *run[-1])
        is_sentence = is_closed or (in_subtitle and len(run) == 2)
        return [run] if is_sentence else [[span] for span in run]

    for start, end in _prose(text):
        piece = text[start:end]
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
        if start >= end:
            continue
        if run:
            first, last = run[-1]
            is_heading = "#" in text[max(0, first - 3) : first]
            is_wrap = not is_heading and _SOFT_BREAK.fullmatch(text, last, start)
            if not (is_wrap and runs_on(text[first:last], text[start:end], in_subtitle)):
                yield from finished()
                run = []
        run.append((start, end))
    yield from finished()


def _prose(text: str) -> Iterator[tuple[int, int]]:
    offset = front.end() if (front := FRONT_MATTER.match(text)) else 0
    lines = text[offset:].split("\n")
    fences = _fenced(lines)
    text = "\n".join(
        _hide(line) if code else line for line, code in zip(lines, fences, strict=True)
    )
    blocks = _VTT_BLOCK if text.lstrip("\ufeff").startswith("WEBVTT") else _HTML_BLOCK
    lines = blocks.sub(lambda block: _hide(block[0]), text).split("\n")
    may_be_code, in_list, in_table = True, False, False
    for place, (line, fenced) in enumerate(zip(lines, fences, strict=True)):
        blank, indented = not line.strip(), line.startswith(("    ", "\t"))
        in_list = bool(_LIST_ITEM.match(line)) or (in_list and (blank or line[0].isspace()))
        code = fenced or (indented and may_be_code and not in_list)
        may_be_code = blank or code
        rule = lines[place + 1] if place + 1 < len(lines) else ""
        heads_table = "|" in rule and "-" in rule and not rule.strip("|-: \r")
        in_table = "|" in line and (in_table or heads_table or line.lstrip().startswith("|"))
        if not (code or _NO_PROSE.fullmatch(line) or TIME_LINE.match(line)):
            start = _LINE_START.match(line)
            assert start is not None  # it matches the empty string
            cells = []
            if in_table:
                cells = [cell.span() for cell in _CELL.finditer(line, start.end())]
            for first, last in cells or [(start.end(), len(line))]:
                if not _NO_PROSE.fullmatch(line, first, last):
                    first = last - len(line[first:last].lstrip(_HIDDEN))
                    yield offset + first, offset + first + len(line[first:last].rstrip(_HIDDEN))
        offset += len(line) + 1


def _hide(block: str) -> str:
    """Every line keeps its length."""
    return re.sub(".", _HIDDEN, block)


def without_code(text: str) -> str:
    """The text without its fenced code blocks, unless there is nothing else."""
    lines = text.split("\n") if "```" in text or "~~~" in text else [text]
    prose = "\n".join(line for line, code in zip(lines, _fenced(lines), strict=True) if not code)
    return prose if prose.strip() else text
