"""Units of measure, and how each language writes them after a number."""

import re
from typing import NamedTuple


class Unit(NamedTuple):
    english: tuple[str, ...]  # the usual spelling first
    chinese: tuple[str, ...]

    def spellings(self, language: str) -> tuple[str, ...]:
        return self.chinese if language == "zh" else self.english


def _unit(english: str, chinese: str) -> Unit:
    return Unit(tuple(english.split("|")), tuple(chinese.split("|")))


PERCENT = _unit("%|percent|per cent|pct", "%")
# Units such as "pounds", "m" and 度 are left to the model, since only the context tells them apart.
UNITS = (
    PERCENT,
    _unit("percentage points|percentage point", "个百分点"),
    _unit("basis points|basis point", "个基点"),
    _unit("km/h|kph|kilometers per hour|kilometres per hour", "公里|千米"),
    _unit("mph|miles per hour|miles an hour", "英里"),
    _unit("square kilometers|square kilometres|square kilometer|sq km", "平方公里|平方千米"),
    _unit("square meters|square metres|square meter|square metre|sq m", "平方米|平米"),
    _unit("square miles|square mile", "平方英里"),
    _unit("square feet|square foot|sq ft", "平方英尺"),
    _unit("cubic meters|cubic metres|cubic meter", "立方米"),
    _unit("nautical miles|nautical mile", "海里"),
    _unit("kilometers|kilometer|km|kilometres|kilometre", "公里|千米"),
    _unit("meters|meter|metres|metre", "米|公尺"),
    _unit("centimeters|centimeter|cm|centimetres|centimetre", "厘米|公分"),
    _unit("millimeters|millimeter|mm|millimetres|millimetre", "毫米"),
    _unit("nanometers|nanometer|nm|nanometres|nanometre", "纳米"),
    _unit("miles|mile", "英里"),
    _unit("feet|foot|ft", "英尺"),
    _unit("inches|inch", "英寸"),
    _unit("hectares|hectare", "公顷"),
    _unit("acres|acre", "英亩"),
    _unit("kilograms|kilogram|kg|kilos", "公斤|千克"),
    _unit("milligrams|milligram|mg", "毫克"),
    _unit("tons|ton|tonnes|tonne|metric tons", "吨"),
    _unit("ounces|ounce", "盎司"),
    _unit("milliliters|milliliter|ml|millilitres", "毫升"),
    _unit("gallons|gallon", "加仑"),
    _unit("barrels|barrel", "桶"),
    _unit("kilowatt-hours|kWh|kilowatt hours", "千瓦时"),
    _unit("kilowatts|kilowatt|kW", "千瓦"),
    _unit("megawatts|megawatt|MW", "兆瓦"),
    _unit("gigawatts|gigawatt|GW", "吉瓦"),
    _unit("degrees Celsius|°C|℃", "摄氏度|°C|℃"),
    _unit("degrees Fahrenheit|°F", "华氏度|°F"),
)


def _by_spelling(language: str) -> dict[str, Unit]:
    """Where a speed and a distance are spelled alike, the distance comes last, and stays."""
    return {spelling: unit for unit in UNITS for spelling in unit.spellings(language)}


def _any_of(spellings: dict[str, Unit]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


_SPELLED = {language: _by_spelling(language) for language in ("en", "zh")}
_AFTER_A_NUMBER = {
    "en": re.compile(rf"[ -]?({_any_of(_SPELLED['en'])})(?![A-Za-z/²³])"),
    "zh": re.compile(rf" ?[多余]?({_any_of(_SPELLED['zh'])})"),
}


def unit_at(text: str, place: int, language: str) -> tuple[Unit, int] | None:
    """The unit that follows a number which ends at this place, and where that unit ends."""
    match = _AFTER_A_NUMBER[language].match(text, place)
    return (_SPELLED[language][match[1]], match.end()) if match else None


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
