"""Hints for foreign names that no list has: finding them among the words of a Chinese text."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from ncls_cli.hints.hint import Hint, without_overlaps
from ncls_cli.hints.spelling import place_costs, shipped_syllables, spell
from ncls_cli.hints.tables import read_table
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.script import HAN

_CHINESE_RUN = re.compile(f"[{HAN}]+")
DOTS = ("·", "•", "・", "‧")  # between a given name and a surname
# News often has it right after a name, and it also stands for a sound, as in 斯坦因 for "-stein".
_BECAUSE = re.compile("(?<=...)(?<![坦泰赛莱])因$|(?<=..)因病$")
LONGEST_NAME = 8  # characters
# These were chosen on validation sentences. A cost is minus the logarithm of a probability.
_NAME_COST = 6.0  # that a name stands here at all
_DOT_GAIN = 6.0


def place_in_name(index: int, length: int) -> int:
    if index == 0:
        return 0
    return 2 if index == length - 1 else 1


def transliteration_hints(text: str) -> Iterator[Hint]:
    """Translators' own spelling, if there is one. An empty one means that it was no name."""
    for start, end in foreign_names(text):
        name = text[start:end]
        if name not in _shipped_attested() and name not in _shipped_name_words():
            name = _BECAUSE.sub("", name)
        hint = Hint(start, start + len(name), "", certain=False)
        if name not in _shipped_attested():
            yield hint._replace(translation=_shipped_name_words().get(name) or spell(name))
        elif spelling := _shipped_attested()[name]:
            yield hint._replace(translation=spelling)


def is_surely_a_name(text: str, start: int, end: int) -> bool:
    name = text[start:end]
    is_known = bool(_shipped_attested().get(name)) or name in _shipped_name_words()
    return is_known or _is_beside_a_dot(text, start, end)


def _is_beside_a_dot(text: str, start: int, end: int) -> bool:
    return text.endswith(DOTS, 0, start) or text.startswith(DOTS, end)


def foreign_names(text: str) -> list[tuple[int, int]]:
    """Where characters are likelier to be a name than to be words. The likeliest span is taken."""
    spans = sorted(_likely_names(text), reverse=True)
    apart = without_overlaps(Hint(start, end, "", False) for _, start, end in spans)
    return [(each.start, each.end) for each in apart]


def _likely_names(text: str) -> Iterator[tuple[float, int, int]]:
    for start, end, as_words in _sounding_spans(text):
        gain = as_words - _cost_as_a_name(text[start:end])
        if _is_beside_a_dot(text, start, end):
            gain += _DOT_GAIN
        if gain > 0 or text[start:end] in _shipped_name_words():
            yield gain, start, end


def _sounding_spans(text: str) -> Iterator[tuple[int, int, float]]:
    """Each run of whole words whose characters may all stand for sounds, with the words' cost."""
    dictionary, sounding = shipped_dictionary(), shipped_syllables().keys()
    for run in _CHINESE_RUN.finditer(text):
        if not _two_sounds().search(run[0]):
            continue
        words = dictionary.cut(run[0])
        starts = accumulate(map(len, words), initial=run.start())
        for first, start in zip(range(len(words)), starts, strict=False):
            end, cost = start, 0.0
            for word in words[first : first + LONGEST_NAME]:
                end += len(word)
                if end - start > LONGEST_NAME or not sounding >= set(word):
                    break
                cost += dictionary.cost(word)
                if end - start > 1:
                    yield start, end, cost


def _cost_as_a_name(name: str) -> float:
    places = (place_in_name(index, len(name)) for index in range(len(name)))
    costs = (place_costs(each)[at] for each, at in zip(name, places, strict=True))
    return _NAME_COST + sum(costs)


@cache
def _two_sounds() -> re.Pattern[str]:
    return re.compile(f"[{''.join(shipped_syllables())}]{{2}}")


@cache
def _shipped_name_words() -> dict[str, str]:
    """The dictionary has these as words, so they would never be likelier as names."""
    return read_table("name-words")


@cache
def _shipped_attested() -> dict[str, str]:
    return read_table("attested")
