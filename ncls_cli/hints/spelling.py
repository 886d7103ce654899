"""Spelling a foreign name from the sounds of its Chinese characters.

It is a noisy channel (Knight and Graehl 1998): an English name is cut into syllables, and each
syllable is written as one character. All costs are minus the logarithm of a probability.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from ncls_cli.hints.tables import read_lines, read_table
from ncls_cli.text.normalization import without_accents

EDGE = "#"  # of a name, in a trigram
# English spells one sound in many ways. These bring McAllister to "makalister".
_SIMPLER = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        *(("^mc", "mak"), ("ph", "f"), ("wr", "r"), ("(?<=[aeiou])gh(?![aeiou])", "")),
        *(("c(?![eiyh])", "k"), ("x", "ks"), ("(?<=.)y(?![aeiou])", "i"), (r"([^eo])\1", r"\1")),
    )
)
_KNOWN_BEAM, _NEW_BEAM = 60, 10
_UNSEEN_COST = 8.0
# These were chosen on validation sentences.
_READING_WEIGHT = 0.3
_LETTER_WEIGHT = 0.7
_MOST_COST, _MOST_COST_A_CHARACTER = 9.5, 3.4  # past their sum, a known name fits by chance
_MOST_SOUND_COST = 4.0  # and one for each character, so that fame cannot make up for a poor fit


class Syllable(NamedTuple):
    letters: str
    written: float  # the cost of the character, given these letters
    read: float  # and of the letters, given the character


class Character(NamedTuple):
    syllables: list[Syllable]  # the likeliest reading first
    by_initial: Mapping[str, list[Syllable]]


def sounded(name: str) -> str:
    """A name in lower case, with one spelling for each sound."""
    for pattern, replacement in _SIMPLER:
        name = pattern.sub(replacement, name)
    return name


class KnownNames:
    def __init__(self, lines: list[str]) -> None:
        """They are sorted. Each has a sounded name, a tab, its cost, and any other spelling."""
        self._lines = lines

    @classmethod
    def of(cls, costs: Mapping[str, float]) -> "KnownNames":
        return cls([f"{key}\t{row}" for key, row in sorted(spelling_rows(costs).items())])

    def __contains__(self, name: str) -> bool:
        """For a name in lower case."""
        letters = sounded(name)
        return self._opens_a_line(letters + "\t") and self._entry(letters)[1] == name

    def spell(self, name: str, most_sound_cost: float = math.inf) -> str | None:
        """The one that fits the characters best, unless none fits well."""
        fits = []
        for letters, cost in self.sound_costs(name).items():
            if cost <= most_sound_cost:
                own_cost, spelling = self._entry(letters)
                fits.append((cost + own_cost, spelling))
        if not fits or min(fits)[0] > _MOST_COST + _MOST_COST_A_CHARACTER * len(name):
            return None
        return min(fits)[1]

    def sound_costs(self, name: str) -> dict[str, float]:
        """For each sounded name that the characters may stand for."""
        openings = {"": 0.0}
        for place, character in enumerate(name, 1):
            ending = "\t" if place == len(name) else ""
            openings = self._extend(openings, _shipped_character(character), ending)
        return openings

    def _extend(
        self, openings: Mapping[str, float], character: Character, ending: str
    ) -> dict[str, float]:
        found = []
        for letters, cost in openings.items():
            for initial, syllables in character.by_initial.items():
                if self._opens_a_line(letters + initial):
                    found += [
                        (cost + each.written + _READING_WEIGHT * each.read, letters + each.letters)
                        for each in syllables
                        if self._opens_a_line(letters + each.letters + ending)
                    ]
        # Of two ways to the same letters, the cheaper comes last, and so stays.
        return {letters: cost for cost, letters in reversed(sorted(found)[:_KNOWN_BEAM])}

    def _entry(self, letters: str) -> tuple[float, str]:
        cost, *spelling = self._next_line(letters + "\t").split()[1:]
        return float(cost), spelling[0] if spelling else letters

    def _opens_a_line(self, letters: str) -> bool:
        return self._next_line(letters).startswith(letters)

    def _next_line(self, letters: str) -> str:
        place = bisect_left(self._lines, letters)
        return self._lines[place] if place < len(self._lines) else ""


def spelling_rows(costs: Mapping[str, float]) -> dict[str, str]:
    """Of the names that sound the same, the likeliest is kept."""
    rows: dict[str, str] = {}
    for name in sorted(costs, key=lambda each: (costs[each], each)):
        key = sounded(name.lower())
        rows.setdefault(key, f"{costs[name]:.0f}" + (f" {name}" if name != key else ""))
    return rows


@lru_cache(maxsize=4096)
def spell(name: str) -> str:
    """The known name that fits best, or else a new one that reads like a name."""
    known = shipped_names().spell(name, _MOST_SOUND_COST + len(name))
    return capitalized(known or _new_name(map(_shipped_character, name)))


def misfit(name: str, spelling: str) -> float:
    """Below zero where the characters may well have been chosen for this spelling."""
    if not shipped_syllables().keys() >= set(name):
        return math.inf
    letters = re.sub("[^a-z]", "", without_accents(spelling.lower()))
    costs = KnownNames.of({letters: 0}).sound_costs(name).values()
    return min(costs, default=math.inf) - _MOST_COST - _MOST_COST_A_CHARACTER * len(name)


def capitalized(name: str) -> str:
    if name.startswith("mc"):
        return f"Mc{name[2:].capitalize()}"
    return name.capitalize()


def _new_name(characters: Iterable[Character]) -> str:
    openings = [(0.0, 2 * EDGE)]
    for character in characters:
        longer = (
            (
                cost + each.written + each.read + _letter_cost(letters, each.letters),
                letters + each.letters,
            )
            for cost, letters in openings
            for each in character.syllables[:_NEW_BEAM]
        )
        openings = sorted(longer)[:_NEW_BEAM]
    _, letters = min((cost + _letter_cost(letters, EDGE), letters) for cost, letters in openings)
    return letters.lstrip(EDGE)


def _letter_cost(before: str, letters: str) -> float:
    text, costs = before[-2:] + letters, _shipped_trigrams()
    trigrams = (text[start : start + 3] for start in range(len(letters)))
    return _LETTER_WEIGHT * sum(costs.get(each, _UNSEEN_COST) for each in trigrams)


@cache
def place_costs(character: str) -> tuple[float, ...]:
    """As the first of a name, in its middle, and as its last. Few texts need the rest of a row."""
    costs, _, _ = shipped_syllables()[character].partition(",")
    return tuple(map(float, costs.split()))


@cache
def _shipped_character(character: str) -> Character:
    _, *rows = (each.split() for each in shipped_syllables()[character].split(","))
    syllables = [Syllable(letters, float(written), float(read)) for letters, written, read in rows]
    by_initial = defaultdict(list)
    for syllable in syllables:
        by_initial[syllable.letters[0]].append(syllable)
    return Character(syllables, by_initial)


@cache
def shipped_syllables() -> dict[str, str]:
    return read_table("syllables")


@cache
def shipped_names() -> KnownNames:
    return KnownNames(read_lines("spellings"))


@cache
def _shipped_trigrams() -> dict[str, float]:
    """The cost of each letter of a name, after the two before it."""
    return {trigram: float(cost) for trigram, cost in read_table("trigrams").items()}
