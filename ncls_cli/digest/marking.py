"""One line of a summary beside its source sentence, with the doubtful words marked in both."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ncls_cli.digest.wording import Wording
from ncls_cli.hints.finding import quantity_hints
from ncls_cli.text.chinese import to_script_of
from ncls_cli.text.languages import base_language


class Doubt(NamedTuple):
    """A warning, with an empty string for what it does not say."""

    kind: str
    detail: str
    span: str
    expected: str


class Piece(NamedTuple):
    text: str
    style: str = ""  # the class of its mark, if it has one
    label: str = ""  # what is said right after it


class _Mark(NamedTuple):
    start: int
    end: int
    style: str
    label: str = ""


@dataclass
class MarkedLine:
    text: list[Piece]
    source: list[Piece]
    notes: list[str] = field(default_factory=list)  # the doubts that have no place in the text


def mark_line(
    text: str, source: str, doubts: Sequence[Doubt], source_lang: str, wording: Wording
) -> MarkedLine:
    in_text, in_source, notes = list[_Mark](), list[_Mark](), list[str]()
    # That a figure is wrong matters more than that it was scanned, so it gets its place first.
    for doubt in sorted(doubts, key=lambda doubt: doubt.kind == "ocr"):
        if place := find_words(doubt.expected, source, in_source):
            in_source.append(_Mark(*place, "right"))
        place = find_words(doubt.span, text, in_text)
        label = _label(doubt, source_lang, wording)
        if place:
            in_text.append(_Mark(*place, "scan" if doubt.kind == "ocr" else "doubt", label))
        if not (place and label) and doubt.kind != "ocr":
            notes.append(note_on(doubt, wording))
    return MarkedLine(_pieces(text, in_text), _pieces(source, in_source), notes)


def note_on(doubt: Doubt, wording: Wording) -> str:
    return wording.warning(doubt.kind, doubt.detail, doubt.expected or doubt.span)


def find_words(words: str, text: str, taken: Sequence[_Mark] = ()) -> tuple[int, int] | None:
    """Where the words first stand by themselves: 30 is not found in 2030, nor in 30.5."""
    if not words:
        return None
    pattern = re.escape(words)
    if words[0].isdigit():
        pattern = rf"(?<!\d)(?<!\d[.,]){pattern}"
    elif words[0].isascii() and words[0].isalpha():
        pattern = rf"(?<![A-Za-z]){pattern}"
    if words[-1].isdigit():
        pattern += r"(?![.,]?\d)"
    elif words[-1].isascii() and words[-1].isalpha():
        pattern += r"(?![A-Za-z])"
    for match in re.finditer(pattern, text):
        if all(match.end() <= mark.start or mark.end <= match.start() for mark in taken):
            return match.span()
    return None


def _label(doubt: Doubt, source_lang: str, wording: Wording) -> str:
    """The few words that follow a mark. A doubt that needs more has none, and gets a note."""
    if doubt.kind == "ocr":
        return wording("scanned")
    if doubt.kind not in ("number", "name"):
        return ""
    if not doubt.expected:
        return wording("not in source")
    right = doubt.expected
    if doubt.kind == "number":
        right = _converted(right, source_lang, wording.language)
    return f"{wording('source')}{'' if wording.is_chinese else ' '}{right}"


def _converted(figure: str, source_lang: str, target_lang: str) -> str:
    """The reader may not know that 3000亿美元 is $300 billion. A rule converts it, or nothing."""
    source, target = base_language(source_lang), base_language(target_lang)
    if {source, target} == {"en", "zh"}:
        for hint in quantity_hints(figure, source):
            if hint.certain and (hint.start, hint.end) == (0, len(figure)):
                return to_script_of(target_lang, hint.translation)
    return figure


def _pieces(text: str, marks: Sequence[_Mark]) -> list[Piece]:
    pieces, done = [], 0
    for start, end, style, label in sorted(marks):
        pieces += [Piece(text[done:start]), Piece(text[start:end], style, label)]
        done = end
    pieces.append(Piece(text[done:]))
    return [piece for piece in pieces if piece.text]
