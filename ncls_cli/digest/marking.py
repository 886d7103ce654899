"""One line of a summary beside its source sentence, with the doubtful words marked in both."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ncls_cli.digest.wording import Wording
from ncls_cli.hints.finding import find_hints

Place = tuple[int, int]  # the start and the end of some words

_FACTS = ("number", "name")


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
    notes: list[str]  # the doubts that have no place in the text


def mark_line(
    text: str, source: str, doubts: Sequence[Doubt], source_lang: str, wording: Wording
) -> MarkedLine:
    """Each doubt gets a label beside its words. One that has no such place gets a note."""
    in_text, in_source = list[_Mark](), list[_Mark]()
    notes, missing = list[str](), list[str]()
    # That a figure is wrong matters more than that it was scanned, so it gets its place first.
    for doubt in sorted(doubts, key=lambda doubt: doubt.kind == "ocr"):
        right, origin = _what_the_source_says(doubt, source, source_lang, wording.language)
        if origin and _is_free(origin, in_source):
            in_source.append(_Mark(*origin, "right"))
        place = find_words(doubt.span, text, in_text)
        label = _label(doubt.kind, right, wording)
        if place:
            in_text.append(_Mark(*place, "scan" if doubt.kind == "ocr" else "doubt", label))
        if doubt.kind in (*_FACTS, "omission") and right and not doubt.span:
            missing.append(right)
        elif doubt.kind != "ocr" and not (place and label):
            notes.append(note_on(doubt, wording))
    if missing:
        notes.append(wording.labelled("missing", "; ".join(dict.fromkeys(missing))))
    # The source is not shown where it would only repeat the line.
    shown_source = [] if source == text else _pieces(source, in_source)
    return MarkedLine(_pieces(text, in_text), shown_source, list(dict.fromkeys(notes)))


def note_on(doubt: Doubt, wording: Wording) -> str:
    return wording.warning(doubt.kind, doubt.detail, doubt.span, doubt.expected)


def find_words(words: str, text: str, taken: Sequence[_Mark] = ()) -> Place | None:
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
    places = (match.span() for match in re.finditer(pattern, text))
    return next((place for place in places if _is_free(place, taken)), None)


def _is_free(place: Place, taken: Sequence[_Mark]) -> bool:
    return all(place[1] <= mark.start or mark.end <= place[0] for mark in taken)


def _what_the_source_says(
    doubt: Doubt, source: str, source_lang: str, target_lang: str
) -> tuple[str, Place | None]:
    """The words to show the reader, and their place in the source.

    The reader may not know that 3000亿美元 is $300 billion, or that 武汉 is Wuhan. So a rule or a
    list of names translates them where it can. No model does, since it has just got them wrong.
    """
    words, place = doubt.expected, find_words(doubt.expected, source)
    if doubt.kind not in _FACTS or not words:
        return words, place
    if place:  # the words may be a part of a date or an amount, which is then shown whole
        for hint in find_hints(source, source_lang, target_lang):
            if hint.certain and hint.start <= place[0] and place[1] <= hint.end:
                return hint.translation, (hint.start, hint.end)
    for hint in find_hints(words, source_lang, target_lang):
        if (hint.start, hint.end) == (0, len(words)):
            # The original stays beside a guess.
            return hint.translation if hint.certain else f"{hint.translation} ({words})", place
    return words, place


def _label(kind: str, right: str, wording: Wording) -> str:
    """The few words that follow a mark. A doubt that needs more has none."""
    if kind == "ocr":
        return wording("scanned")
    if kind not in _FACTS:
        return ""
    return wording.labelled("source", right) if right else wording("not in source")


def _pieces(text: str, marks: Sequence[_Mark]) -> list[Piece]:
    pieces, done = [], 0
    for start, end, style, label in sorted(marks):
        pieces += [Piece(text[done:start]), Piece(text[start:end], style, label)]
        done = end
    pieces.append(Piece(text[done:]))
    return [piece for piece in pieces if piece.text]
