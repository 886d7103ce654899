"""Reading the unit or the currency beside a number, and converting between units."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ncls_cli.text.measure_table import CELSIUS, CURRENCIES, FAHRENHEIT, MEASURES, Unit

# Where a text is about one of these places, a plain $ or 元 may be the money of that place.
_LOCAL_MONEY = {
    "HKD": "Hong Kong|HK|港|Maca[ou]|澳门",
    "TWD": "Taiwan|Taipei|台[湾北币]",
    "AUD": "Australia|Sydney|Melbourne|澳[大洲]",
    "CAD": "Canad|Toronto|加拿大",
    "SGD": "Singapore|新加坡",
    "NZD": "Zealand|新西兰",
}
_PLAIN_MONEY = ("$", "dollar", "元")
_BEFORE = re.compile(
    r"(?:(?<![A-Za-z])((?:US|HK|NT|AU?|CA?|S|NZ|R)?\$|RMB|CNY|USD|EUR|GBP|JPY|HKD|AUD|CAD|CHF|Rs)\.?"
    r"|([$¥￥€£￡₩₹₽]|人民币|新?台币|港币|美金|百分之|摄氏|华氏)) ?$"
)


class Marked(NamedTuple):
    """A number with its unit."""

    start: int
    end: int
    spelling: str


@cache
def _units_by_spelling() -> dict[str, frozenset[Unit]]:
    units: dict[str, frozenset[Unit]] = {}
    for unit in (*MEASURES, *CURRENCIES.values()):
        for spelling in map(_as_key, unit.spellings):
            units[spelling] = units.get(spelling, frozenset()) | {unit}
    return units


def _as_key(spelling: str) -> str:
    return spelling.lower().replace("-", " ")


def _any_of(spellings: Iterable[str]) -> str:
    """A pattern for the longest of them, or its plural, with the spelling as its group."""
    longest_first = sorted(spellings, key=len, reverse=True)
    named = "|".join(re.escape(each).replace(r"\ ", "[ -]") for each in longest_first)
    return rf"(?i:({named})(?:(?<![a-z])|s?(?![a-z'’])))"


@cache
def _after() -> re.Pattern[str]:
    # A sign that stands before the next number is that number's.
    return re.compile(rf"[ -]?[多余]?(?![$¥￥€£]\d|百分之){_any_of(_units_by_spelling())}(?!代|级)")


@cache
def _currency() -> re.Pattern[str]:
    spellings = {each for unit in CURRENCIES.values() for each in unit.spellings}
    return re.compile(f"(?:(?<![A-Za-z])|(?![A-Za-z])){_any_of(spellings)}")


def unit_beside(text: str, start: int, end: int) -> Marked | None:
    """The unit of the number that stands here, before it or after it."""
    before = _BEFORE.search(text, max(0, start - 5), start)
    after = _after().match(text, end)
    trailing = _as_key(after[1]) if after else ""
    if not before:
        return Marked(start, after.end(), trailing) if after else None
    sign = (before[1] or before[2]).lower()
    if after and sign in _PLAIN_MONEY and _is_money(trailing):  # $5 Canadian dollars
        return Marked(before.start(), after.end(), trailing)
    if after and trailing in _PLAIN_MONEY:  # 港币5元
        end = after.end()
    return Marked(before.start(), end, sign)


def _is_money(spelling: str) -> bool:
    return any(unit.dimension in CURRENCIES for unit in units_of(spelling))


def currencies_in(text: str, context: str = "") -> set[Unit]:
    """All that the text may name, beside a number or not."""
    units = (units_of(_as_key(match[1]), context) for match in _currency().finditer(text))
    return {unit for each in units for unit in each if unit.dimension in CURRENCIES}


def units_of(spelling: str, context: str = "") -> frozenset[Unit]:
    """What a spelling may stand for, in a text that has these words."""
    units = _units_by_spelling().get(spelling, frozenset())
    if spelling in _PLAIN_MONEY:
        local = (code for code, places in _LOCAL_MONEY.items() if re.search(places, context))
        units |= {CURRENCIES[code] for code in local}
    return units


def are_one_unit(one: str, other: str, context: str = "") -> bool:
    """Whether two spellings may mean the same."""
    sizes = [{(u.dimension, u.size) for u in units_of(each, context)} for each in (one, other)]
    return one == other or not sizes[0].isdisjoint(sizes[1])


def conversions(value: float, spelling: str, wanted: str) -> list[float]:
    """The value in another unit, if a fixed rate converts it."""
    converted = []
    for own in units_of(spelling):
        for other in units_of(wanted):
            if own.dimension == other.dimension and own.size != other.size:
                converted.append(value * own.size / other.size)
            elif (own, other) == (CELSIUS, FAHRENHEIT):
                converted.append(value * 1.8 + 32)
            elif (own, other) == (FAHRENHEIT, CELSIUS):
                converted.append((value - 32) / 1.8)
    return converted
