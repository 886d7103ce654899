"""Giving English that is all in capitals its ordinary case, which is what models have learned."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from ncls_cli.text.placeholders import Span

_WORD = re.compile(r"(?<![\w.])[A-Z]+(?:['’][A-Z]+)?(?!\w|\.[A-Z]\b)")
_SHORTEST = 8  # letters. Less in capitals is more likely an abbreviation or two.
_LONGEST_ABBREVIATION = 4
# A dictionary has these as words, but in news they are mostly abbreviations.
_ABBREVIATIONS = frozenset(
    ("I", "US", "UK", "EU", "UN", "AI", "TV", "PM", "MP", "ID", "CEO", "GDP", "FBI", "CIA", "BBC")
) | frozenset(("NATO", "NASA", "OPEC", "FIFA", "USA", "NHS", "IMF", "AIDS", "HIV", "COVID"))


def is_in_capitals(text: str) -> bool:
    return text.isupper() and sum(map(len, _WORD.findall(text))) >= _SHORTEST


def in_ordinary_case(text: str, names: Collection[str], kept: Iterable[Span] = ()) -> str:
    """`names` are in their own case. The `kept` spans stay as they are."""
    places = {place for span in kept for place in range(span.start, span.end)}

    def recased(match: re.Match[str]) -> str:
        word = match[0]
        stem, *ending = re.split("(?=['’])", word)
        if match.start() in places:
            return word
        if stem in _ABBREVIATIONS:
            return stem + "".join(ending).lower()
        if stem.capitalize() in names:
            return word.capitalize()
        if stem.lower() in _english_words() or word.lower().replace("’", "'") in _english_words():
            return word.lower()
        return word if len(stem) <= _LONGEST_ABBREVIATION else word.capitalize()

    return re.sub("[A-Za-z]", lambda first: first[0].upper(), _WORD.sub(recased, text), count=1)


@cache
def _english_words() -> Collection[str]:
    from spellchecker import SpellChecker

    return SpellChecker(distance=1).word_frequency.dictionary
