"""Hints for foreign names that no list has, spelled back from the sounds of their characters.

It is a noisy channel (Knight and Graehl 1998): an English name is cut into syllables, and each
syllable is written as one character. All costs are minus the logarithm of a probability.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from ncls_cli.hints.hint import Hint, without_overlaps
from ncls_cli.hints.tables import read_table
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.script import HAN

EDGE = "#"  # of a name, in a trigram
_CHINESE_RUN = re.compile(f"[{HAN}]+")
_DOTS = ("·", "•", "・", "‧")  # between a given name and a surname
_LONGEST = 8  # characters
_KNOWN_BEAM, _NEW_BEAM = 100, 10
_UNSEEN_COST = 8.0
# These were chosen on validation sentences.
_NAME_COST = 6.0  # that a name stands here at all
_DOT_GAIN = 6.0
_NEW_NAME_COST = 4.0  # that it is none of the known ones
_LETTER_WEIGHT = 0.7


class Syllable(NamedTuple):
    letters: str
    # Of the character given these letters, plus that of the letters given the character. The first
    # alone would take any famous name with a few of the right sounds.
    cost: float


class Character(NamedTuple):
    costs: tuple[float, ...]  # as the first of a name, in its middle, and as its last
    syllables: list[Syllable]


def place_in_name(index: int, length: int) -> int:
    if index == 0:
        return 0
    return 2 if index == length - 1 else 1


class Transliterator:
    def __init__(self, names: Mapping[str, str], trigrams: Mapping[str, str]) -> None:
        """Each table gives costs: of a known name, and of a letter after two others."""
        self._name_costs, self._names = names, sorted(names)
        self._trigrams = {trigram: float(cost) for trigram, cost in trigrams.items()}

    def spell(self, characters: Sequence[Character]) -> str:
        """The known name that fits best, or else a new one that reads like a name."""
        return min([self._new_name(characters), *self._known_names(characters)])[1].capitalize()

    def _known_names(self, characters: Sequence[Character]) -> Iterator[tuple[float, str]]:
        openings = [(0.0, "")]
        for character in characters:
            longer = (
                (cost + syllable.cost, letters + syllable.letters)
                for cost, letters in openings
                for syllable in character.syllables
            )
            openings = sorted(each for each in longer if self._opens_a_name(each[1]))[:_KNOWN_BEAM]
        for cost, letters in openings:
            if letters in self._name_costs:
                yield cost + float(self._name_costs[letters]), letters

    def _opens_a_name(self, letters: str) -> bool:
        place = bisect_left(self._names, letters)
        return place < len(self._names) and self._names[place].startswith(letters)

    def _new_name(self, characters: Sequence[Character]) -> tuple[float, str]:
        openings = [(_NEW_NAME_COST, 2 * EDGE)]
        for character in characters:
            longer = (
                (
                    cost + each.cost + self._letter_cost(letters, each.letters),
                    letters + each.letters,
                )
                for cost, letters in openings
                for each in character.syllables
            )
            openings = sorted(longer)[:_NEW_BEAM]
        return min(
            (cost + self._letter_cost(letters, EDGE), letters.lstrip(EDGE))
            for cost, letters in openings
        )

    def _letter_cost(self, before: str, letters: str) -> float:
        text = before[-2:] + letters
        trigrams = (text[start : start + 3] for start in range(len(letters)))
        return _LETTER_WEIGHT * sum(self._trigrams.get(each, _UNSEEN_COST) for each in trigrams)


def transliteration_hints(text: str) -> Iterator[Hint]:
    """Translators' own spelling, if there is one. An empty one means that it was no name."""
    for start, end in foreign_names(text):
        name = text[start:end]
        if name not in _shipped_attested():
            yield Hint(start, end, _spelled(name), certain=False)
        elif spelling := _shipped_attested()[name]:
            yield Hint(start, end, spelling, certain=False)


def foreign_names(text: str) -> list[tuple[int, int]]:
    """Where characters are likelier to be a name than to be words. The likeliest span is taken."""
    spans = sorted(_likely_names(text), reverse=True)
    apart = without_overlaps(Hint(start, end, "", False) for _, start, end in spans)
    return [(each.start, each.end) for each in apart]


def _likely_names(text: str) -> Iterator[tuple[float, int, int]]:
    for start, end, as_words in _sounding_spans(text):
        gain = as_words - _cost_as_a_name(text[start:end])
        if text.endswith(_DOTS, 0, start) or text.startswith(_DOTS, end):
            gain += _DOT_GAIN
        if gain > 0 or _is_known_by_its_sound(text[start:end]):
            yield gain, start, end


def _sounding_spans(text: str) -> Iterator[tuple[int, int, float]]:
    """Each run of whole words whose characters may all stand for sounds, with the words' cost."""
    dictionary, sounding = shipped_dictionary(), _shipped_syllables().keys()
    for run in _CHINESE_RUN.finditer(text):
        words = dictionary.cut(run[0])
        starts = accumulate(map(len, words), initial=run.start())
        for first, start in zip(range(len(words)), starts, strict=False):
            end, cost = start, 0.0
            for word in words[first : first + _LONGEST]:
                end, cost = end + len(word), cost + dictionary.cost(word)
                if end - start > _LONGEST or not sounding >= set(word):
                    break
                if end - start > 1:
                    yield start, end, cost


def _is_known_by_its_sound(word: str) -> bool:
    """The dictionary has only the stems of a name, such as "nurembe" for 纽伦堡."""
    entry = shipped_dictionary().entry(word)
    return entry.is_name and _spelled(word).lower().startswith(entry.stems)


def _cost_as_a_name(name: str) -> float:
    places = (place_in_name(index, len(name)) for index in range(len(name)))
    return _NAME_COST + sum(_character(c).costs[at] for c, at in zip(name, places, strict=True))


@cache
def _character(character: str) -> Character:
    costs, *rows = (each.split() for each in _shipped_syllables()[character].split(","))
    syllables = [Syllable(letters, float(written) + float(read)) for letters, written, read in rows]
    return Character(tuple(map(float, costs)), syllables)


@lru_cache(maxsize=4096)
def _spelled(name: str) -> str:
    return _shipped_transliterator().spell([_character(each) for each in name])


@cache
def _shipped_syllables() -> dict[str, str]:
    return read_table("syllables")


@cache
def _shipped_transliterator() -> Transliterator:
    return Transliterator(read_table("spellings"), read_table("trigrams"))


@cache
def _shipped_attested() -> dict[str, str]:
    return read_table("attested")
