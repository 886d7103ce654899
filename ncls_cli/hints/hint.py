"""A hint, and how it is written into a model's input."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ncls_cli.text.vocabulary import UNK

# A hinted phrase is read as: <hint> phrase <is> translation </hint>. A guess has <may-be> for <is>.
MARKS = ("<hint>", "<is>", "<may-be>", "</hint>")

Encode = Callable[[str, int], list[int]]  # with a limit, as `Tokenizer.encode`

_MOST_CHARACTERS_A_TOKEN = 20


class Hint(NamedTuple):
    start: int
    end: int
    translation: str
    certain: bool  # else it is a guess, which the model weighs against the context


def without_overlaps(*groups: Iterable[Hint]) -> list[Hint]:
    """The hints in the order of the text. Where two overlap, that of the earlier group stays."""
    kept = []
    covered: set[int] = set()
    for group in groups:
        for hint in group:
            places = range(hint.start, hint.end)
            if covered.isdisjoint(places):
                covered.update(places)
                kept.append(hint)
    return sorted(kept)


def readable_length(limit: int) -> int:
    """In characters. What lies past it will be truncated, so it needs no hints."""
    return _MOST_CHARACTERS_A_TOKEN * (limit + 1)


def encode_with_hints(
    text: str, hints: Sequence[Hint], encode: Encode, marks: Sequence[int], limit: int
) -> list[int]:
    """The text's tokens, with each hint in its place. `marks` are the ids of MARKS.

    As `Tokenizer.encode` does, it stops one token past the limit.
    """
    opening, certain, guessed, closing = marks
    ids: list[int] = []
    done = 0
    for hint in hints:
        if len(ids) > limit:
            break
        translation = encode(hint.translation, limit)
        if UNK in translation:
            continue
        ids += encode(text[done : hint.start], limit)
        ids += [opening, *encode(text[hint.start : hint.end], limit)]
        ids += [certain if hint.certain else guessed, *translation, closing]
        done = hint.end
    return (ids + encode(text[done:], limit))[: limit + 1]


def without_hints(ids: Iterable[int], marks: Sequence[int]) -> Iterator[int]:
    """The tokens of the text alone."""
    opening, certain, guessed, closing = marks
    in_translation = False
    for token in ids:
        if token in (certain, guessed):
            in_translation = True
        elif token == closing:
            in_translation = False
        elif token != opening and not in_translation:
            yield token
