"""The units whose translation is sure, and how each language writes them after a number."""

import re

from ncls_cli.text.measure_table import MEASURES, PERCENT, Unit


def _by_spelling(language: str) -> dict[str, Unit]:
    """Where a speed and a distance are spelled alike, the distance comes last, and stays."""
    return {
        spelling: unit
        for unit in MEASURES
        for spelling in (unit.chinese if language == "zh" else unit.english)
    }


def _any_of(spellings: dict[str, Unit]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


_SPELLED = {language: _by_spelling(language) for language in ("en", "zh")}
_AFTER_A_NUMBER = {
    "en": re.compile(rf"[ -]?({_any_of(_SPELLED['en'])})(?![A-Za-z/²³])"),
    "zh": re.compile(rf" ?[多余]?({_any_of(_SPELLED['zh'])})"),
}
_ANYWHERE = re.compile(
    rf"(?<![A-Za-z])(?:{_any_of(_SPELLED['en'])})(?![A-Za-z])|{_any_of(_SPELLED['zh'])}"
)


def unit_at(text: str, place: int, language: str) -> tuple[Unit, int] | None:
    """The unit that follows a number which ends at this place, and where that unit ends."""
    match = _AFTER_A_NUMBER[language].match(text, place)
    return (_SPELLED[language][match[1]], match.end()) if match else None


def names_unit(text: str, unit: Unit) -> bool:
    """Unlike the "mu" of "much", and the 亩 of 英亩, which is an acre."""
    spellings = {*unit.english, *unit.chinese}
    return not spellings.isdisjoint(_ANYWHERE.findall(text))


def with_unit(number: str, unit: Unit, language: str) -> list[str]:
    """The ways to write it. English has "3 miles", but "a 3-mile walk"."""
    if language == "zh":
        return [number + unit.chinese[0]]
    usual, *others = unit.english[:3]
    if unit == PERCENT:
        return [f"{number}%", f"{number} percent"]
    if number == "1" and others:
        return [f"1 {others[0]}", f"1-{others[0]}"]
    return [f"{number} {usual}", *(f"{number}{joint}{each}" for each in others for joint in " -")]
