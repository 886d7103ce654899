"""Units of measure and currencies, as English and Chinese write them beside a number."""

import re
from functools import cache
from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    dimension: str
    size: float  # in the dimension's base unit, or 0 where no fixed rate converts it


# By dimension: each unit's size and its spellings. A spelling may belong to several units.
_MEASURES = {
    "length": {
        1e-9: "nm/nanometer/纳米",
        0.001: "mm/millimeter/毫米",
        0.01: "cm/centimeter/厘米/公分",
        1: "m/meter/米/公尺",
        1000: "km/kph/kmh/kilometer/公里/千米",
        0.0254: "inch/inches/英寸/寸/吋",
        0.3048: "ft/foot/feet/英尺/尺",
        0.9144: "yard/码",
        1609.34: "mile/mi/英里/mph/迈",
        1852: "nautical mile/海里/knot",
    },
    "area": {
        1: "square meter/sq m/sqm/m2/m²/平方米/平米/平方公尺/㎡",
        1e6: "square kilometer/sq km/km2/km²/平方公里/平方千米",
        0.0929: "square foot/square feet/sq ft/平方英尺",
        2.59e6: "square mile/平方英里",
        1e4: "hectare/公顷",
        4046.86: "acre/英亩",
        666.67: "mu/亩",
    },
    "mass": {
        1e-6: "mg/milligram/毫克",
        0.001: "gram/克",
        1: "kg/kilogram/kilo/公斤/千克",
        0.5: "jin/catty/catties/斤",
        1000: "ton/tonne/metric ton/吨/公吨",
        0.4536: "lb/pound/磅",
        0.02835: "oz/ounce/盎司",
    },
    "volume": {
        0.001: "ml/milliliter/毫升",
        1: "liter/升/公升",
        3.785: "gallon/加仑",
        159: "barrel/桶",
        1000: "cubic meter/m3/m³/立方米",
    },
    "time": {
        0.001: "millisecond/毫秒",
        1: "second/sec/秒",
        60: "minute/min/分钟",
        3600: "hour/hr/小时/个小时/钟头/个钟头",
        86400: "day/天",
        604800: "week/周/星期/个星期",
        2629800: "month/个月",
        31557600: "year/yr/年/岁/周年/周岁",
    },
    "power": {
        1: "watt/瓦",
        1e3: "kW/kilowatt/千瓦",
        1e6: "MW/megawatt/兆瓦",
        1e9: "GW/gigawatt/吉瓦",
    },
    "data": {1e3: "KB/kilobyte", 1e6: "MB/megabyte", 1e9: "GB/gigabyte", 1e12: "TB/terabyte"},
}
_UNCONVERTIBLE = {
    "Celsius": "°C/℃/degrees Celsius/degrees centigrade/degrees C/Celsius/摄氏度",
    "Fahrenheit": "°F/℉/degrees Fahrenheit/degrees F/Fahrenheit/华氏度",
    "percent": "%/％/percent/per cent/pct/pc",
    "point": "percentage point/percent point/个百分点/百分点",
    "USD": "$/US$/USD/dollar/US dollar/U.S. dollar/美元/美金",
    "CNY": "¥/￥/RMB/CNY/yuan/renminbi/Chinese yuan/元/圆/人民币/元人民币/块钱",
    "EUR": "€/EUR/euro/欧元",
    "GBP": "£/￡/GBP/pound/British pound/英镑/镑",
    "JPY": "¥/￥/JPY/yen/Japanese yen/日元/日圆",
    "HKD": "HK$/HKD/Hong Kong dollar/HK dollar/港元/港币/元港币",
    "TWD": "NT$/TWD/NTD/Taiwan dollar/New Taiwan dollar/新台币/台币/元新台币/元台币",
    "AUD": "A$/AU$/AUD/Australian dollar/澳元/澳币/澳大利亚元",
    "CAD": "C$/CA$/CAD/Canadian dollar/加元/加币/加拿大元",
    "SGD": "S$/SGD/Singapore dollar/新元/新加坡元",
    "NZD": "NZ$/NZD/New Zealand dollar/新西兰元/纽元",
    "KRW": "₩/KRW/won/Korean won/韩元",
    "INR": "₹/Rs/INR/rupee/卢比",
    "RUB": "₽/ruble/rouble/卢布",
    "CHF": "CHF/franc/Swiss franc/法郎/瑞士法郎/瑞郎",
    "BRL": "R$/reais/雷亚尔",
    "THB": "baht/泰铢",
    "peso": "peso/比索",
}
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
_PREFIXES = {"百分之": "%", "摄氏": "℃", "华氏": "℉"}
_TEMPERATURES = {"Celsius", "Fahrenheit"}


class Marked(NamedTuple):
    """A number with its unit."""

    start: int
    end: int
    spelling: str


@cache
def _units_by_spelling() -> dict[str, frozenset[Unit]]:
    listed = [(Unit(name, name, 0), spellings) for name, spellings in _UNCONVERTIBLE.items()]
    for dimension, sizes in _MEASURES.items():
        for size, spellings in sizes.items():
            listed.append((Unit(spellings.partition("/")[0], dimension, size), spellings))
    units: dict[str, frozenset[Unit]] = {}
    for unit, spellings in listed:
        for spelling in spellings.lower().split("/"):
            for form in {spelling, spelling.replace("meter", "metre").replace("liter", "litre")}:
                units[form] = units.get(form, frozenset()) | {unit}
    return units


@cache
def _after() -> re.Pattern[str]:
    spellings = sorted(_units_by_spelling(), key=len, reverse=True)
    named = "|".join(re.escape(each).replace(r"\ ", "[ -]") for each in spellings)
    return re.compile(rf"[ -]?[多余]?({named})(?:(?<![a-z])|s?(?![a-z'’]))(?!代|级)", re.IGNORECASE)


def unit_beside(text: str, start: int, end: int) -> Marked | None:
    """The unit of the number that stands here, before it or after it."""
    before = _BEFORE.search(text, max(0, start - 5), start)
    after = _after().match(text, end)
    trailing = after[1].lower().replace("-", " ") if after else ""
    if not before:
        return Marked(start, after.end(), trailing) if after else None
    sign = (before[1] or before[2]).lower()
    if after and sign in _PLAIN_MONEY and _is_money(trailing):  # $5 Canadian dollars
        return Marked(before.start(), after.end(), trailing)
    if after and trailing in _PLAIN_MONEY:  # 港币5元
        end = after.end()
    return Marked(before.start(), end, _PREFIXES.get(sign, sign))


def _is_money(spelling: str) -> bool:
    return any(unit.name.isupper() and not unit.size for unit in units_of(spelling))


def units_of(spelling: str, context: str = "") -> frozenset[Unit]:
    """What a spelling may stand for, in a text that has these words."""
    units = _units_by_spelling().get(spelling, frozenset())
    if spelling in _PLAIN_MONEY:
        local = (name for name, places in _LOCAL_MONEY.items() if re.search(places, context))
        units |= {Unit(name, name, 0) for name in local}
    return units


def conversions(value: float, spelling: str, wanted: str) -> list[float]:
    """The value in another unit, if a fixed rate converts it."""
    converted = []
    for own in units_of(spelling):
        for other in units_of(wanted) - {own}:
            if own.dimension == other.dimension:
                converted.append(value * own.size / other.size)
            elif {own.name, other.name} == _TEMPERATURES:
                converted.append(value * 1.8 + 32 if own.name == "Celsius" else (value - 32) / 1.8)
    return converted
