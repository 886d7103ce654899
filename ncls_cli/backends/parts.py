"""Cutting a long document into parts that a model can read whole."""

import math
from collections.abc import Callable, Iterator

from ncls_cli.backends.segmenting import cut_to_fit
from ncls_cli.text.sentences import split_sentences


def cut_into_parts(text: str, count_tokens: Callable[[str], int], window: int) -> list[str]:
    """At paragraphs where it can, and else at sentences. The parts are of about one size."""
    if count_tokens(text) <= window:
        return [text]
    units = [(unit, count_tokens(unit) + 1) for unit in _units(text, count_tokens, window)]
    total = sum(size for _, size in units)
    even = total / math.ceil(total / window)
    parts, room = [list[str]()], window + 1
    for unit, size in units:
        if parts[-1] and (size > room or window + 1 - room >= even):
            parts.append([])
            room = window + 1
        parts[-1].append(unit)
        room -= size
    return ["".join(part).strip() for part in parts]


def _units(text: str, count_tokens: Callable[[str], int], window: int) -> Iterator[str]:
    """Each with the white space that follows it."""

    def fits(piece: str) -> bool:
        return count_tokens(piece) <= window

    for paragraph in filter(str.strip, text.split("\n")):
        pieces = [paragraph]
        if count_tokens(paragraph) > window / 2:
            sentences = split_sentences(paragraph)
            pieces = [
                piece for sentence in sentences for piece in cut_to_fit(sentence, fits, False)
            ]
        for piece in pieces[:-1]:
            yield piece + " " if piece[-1].isascii() else piece
        yield pieces[-1] + "\n"
