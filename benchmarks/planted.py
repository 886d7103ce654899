"""Errors to plant in a right translation. Each function gives None where it finds no place for one.

None of them reads the checker's lists or patterns. Places come from Unicode's CLDR, through Babel.
"""

import random
import re
from functools import cache

from babel import Locale

from ncls_cli.checking.checker import Pair
from ncls_cli.text.script import length_in_words

_FIGURE = re.compile(r"\d+")
_NEGATION = {
    "en": re.compile(r" not\b(?! only)|(?<=can)not\b|n['’]t\b| never\b| no(?= [a-z])"),
    "zh": re.compile("没有|没|不(?![仅但过少久断同管论错])|未(?!来)"),
}
_CONTRACTED = {"ca": "can", "wo": "will"}
_FEWEST_WORDS = 8  # of a sentence that is cut in half


def _replaced(pair: Pair, start: int, end: int, text: str) -> Pair:
    return pair._replace(output=pair.output[:start] + text + pair.output[end:])


def changed_digit(pair: Pair, rng: random.Random) -> Pair | None:
    figures = list(_FIGURE.finditer(pair.output))
    if not figures:
        return None
    figure = rng.choice(figures)
    place = rng.randrange(*figure.span())
    digits = "123456789" if place == figure.start() else "0123456789"
    return _replaced(pair, place, place + 1, rng.choice(digits.replace(pair.output[place], "")))


@cache
def _places(language: str) -> dict[str, list[str]]:
    """Every territory, and the city of every time zone."""
    locale = Locale(language)
    countries = [
        name
        for code, name in locale.territories.items()
        if code.isalpha() and code not in ("EU", "EZ", "UN", "QO", "XA", "XB", "ZZ")
    ]
    zones = [zone for zone, names in Locale("zh").time_zones.items() if "city" in names]
    cities = [
        locale.time_zones.get(zone, {}).get("city") or zone.rpartition("/")[2].replace("_", " ")
        for zone in zones
        if not zone.startswith(("Etc", "Antarctica"))
    ]
    return {"country": sorted(countries), "city": sorted(set(cities) - set(countries))}


@cache
def _place_pattern(language: str) -> re.Pattern[str]:
    names = sorted((n for each in _places(language).values() for n in each), key=len, reverse=True)
    return re.compile(f"(?<![A-Za-z])(?:{'|'.join(map(re.escape, names))})(?![A-Za-z])")


def places_in(pair: Pair) -> list[re.Match[str]]:
    return list(_place_pattern(pair.target_lang).finditer(pair.output))


def changed_place(pair: Pair, rng: random.Random, among: set[str] | None = None) -> Pair | None:
    """A country becomes another country, and a city another city."""
    found = places_in(pair)
    if not found:
        return None
    old = rng.choice(found)
    names = next(each for each in _places(pair.target_lang).values() if old[0] in each)
    others = [name for name in names if name != old[0] and (among is None or name in among)]
    return _replaced(pair, *old.span(), rng.choice(others))


def lost_negation(pair: Pair, rng: random.Random) -> Pair | None:
    found = list(_NEGATION[pair.target_lang or "en"].finditer(pair.output))
    if not found:
        return None
    negation = rng.choice(found)
    start, verb = negation.start(), pair.output[: negation.start()][-2:].lower()
    if negation[0].startswith("n") and verb in _CONTRACTED:
        return _replaced(pair, start - 2, negation.end(), _CONTRACTED[verb])
    return _replaced(pair, *negation.span(), "")


def lost_shared_negation(pair: Pair, rng: random.Random) -> Pair | None:
    """Only where the source has a plain negation too, and not a word such as "fail"."""
    source_lang = "zh" if pair.target_lang == "en" else "en"
    return lost_negation(pair, rng) if _NEGATION[source_lang].search(pair.source) else None


def lost_half(pair: Pair, rng: random.Random) -> Pair | None:
    """The first or the second, cut at a comma if one is near the middle."""
    text = pair.output
    if length_in_words(text) < _FEWEST_WORDS:
        return None
    commas = [m.end() for m in re.finditer("，|, ", text) if 0.4 < m.end() / len(text) < 0.6]
    gaps = [m.end() for m in re.finditer(" " if pair.target_lang == "en" else ".", text)]
    middle = min(commas or gaps, key=lambda place: abs(place - len(text) / 2))
    return pair._replace(output=rng.choice([text[:middle], text[middle:]]).strip(" ,，"))
