"""The one table of units of measure and currencies, with their spellings in English and Chinese."""

from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    size: float  # in the dimension's base unit, or 0 where no fixed rate converts it
    # The spellings that always mean this unit after a number, the usual one first. A unit has none
    # if only the context can tell how to translate it, as with "pounds" and 年.
    english: tuple[str, ...]
    chinese: tuple[str, ...]
    others: tuple[str, ...]  # whatever else may stand for it

    @property
    def spellings(self) -> tuple[str, ...]:
        return *self.english, *self.chinese, *self.others


def _unit(dimension: str, size: float, english: str, chinese: str, others: str = "") -> Unit:
    lists = (tuple(filter(None, each.split("|"))) for each in (english, chinese, others))
    return Unit(dimension, size, *lists)


def _metric(dimension: str, size: float, name: str, short: str, chinese: str, others: str) -> Unit:
    british = name.replace("meter", "metre").replace("liter", "litre")
    english = dict.fromkeys([f"{name}s", name, short, f"{british}s", british])
    return _unit(dimension, size, "|".join(english), chinese, others)


def _loose(dimension: str, size: float, spellings: str) -> Unit:
    return _unit(dimension, size, "", "", spellings)


PERCENT = _unit("percent", 0, "%|percent|per cent|pct", "%", "％|pc|百分之")
CELSIUS = _unit(
    "Celsius", 0, "degrees Celsius|°C|℃", "摄氏度|°C|℃", "degrees centigrade|degrees C|Celsius|摄氏"
)
FAHRENHEIT = _unit(
    "Fahrenheit", 0, "degrees Fahrenheit|°F", "华氏度|°F", "℉|degrees F|Fahrenheit|华氏"
)
MEASURES = (
    PERCENT,
    CELSIUS,
    FAHRENHEIT,
    _unit("point", 1, "percentage points|percentage point", "个百分点", "percent point|百分点"),
    _unit("point", 0.01, "basis points|basis point", "个基点", "bps|bp|基点"),
    # Chinese says "per hour" before the number, so a speed is measured as its distance.
    _unit("length", 1000, "km/h|kph|kilometers per hour|kilometres per hour", "公里|千米", "kmh"),
    _unit("length", 1609.34, "mph|miles per hour|miles an hour", "英里", "迈"),
    _metric("length", 1e-9, "nanometer", "nm", "纳米", ""),
    _metric("length", 0.001, "millimeter", "mm", "毫米", ""),
    _metric("length", 0.01, "centimeter", "cm", "厘米|公分", ""),
    _metric("length", 1, "meter", "", "米|公尺", "m"),
    _metric("length", 1000, "kilometer", "km", "公里|千米", ""),
    _unit("length", 0.0254, "inches|inch", "英寸", "寸|吋"),
    _unit("length", 0.3048, "feet|foot|ft", "英尺", "尺"),
    _loose("length", 0.9144, "yard|码"),
    _unit("length", 1609.34, "miles|mile", "英里", "mi"),
    _unit("length", 1852, "nautical miles|nautical mile", "海里", "knot"),
    _metric("area", 1, "square meter", "sq m", "平方米|平米", "sqm|m2|m²|平方公尺|㎡"),
    _metric("area", 1e6, "square kilometer", "sq km", "平方公里|平方千米", "km2|km²"),
    _unit("area", 0.0929, "square feet|square foot|sq ft", "平方英尺"),
    _unit("area", 2.59e6, "square miles|square mile", "平方英里"),
    _unit("area", 1e4, "hectares|hectare", "公顷"),
    _unit("area", 4046.86, "acres|acre", "英亩"),
    _unit("area", 666.67, "mu", "亩"),
    _metric("mass", 1e-6, "milligram", "mg", "毫克", ""),
    _loose("mass", 0.001, "gram|克"),
    _unit("mass", 1, "kilograms|kilogram|kg|kilos", "公斤|千克", "kilo"),
    _unit("mass", 0.5, "jin|catty|catties", "斤"),
    _unit("mass", 1000, "tons|ton|tonnes|tonne|metric tons", "吨", "metric ton|公吨"),
    _loose("mass", 0.4536, "lb|pound|磅"),
    _unit("mass", 0.02835, "ounces|ounce", "盎司", "oz"),
    _metric("volume", 0.001, "milliliter", "ml", "毫升", ""),
    _loose("volume", 1, "liter|litre|升|公升"),
    _unit("volume", 3.785, "gallons|gallon", "加仑"),
    _unit("volume", 159, "barrels|barrel", "桶"),
    _metric("volume", 1000, "cubic meter", "", "立方米", "m3|m³"),
    _loose("time", 0.001, "millisecond|毫秒"),
    _loose("time", 1, "second|sec|秒"),
    _loose("time", 60, "minute|min|分钟"),
    _loose("time", 3600, "hour|hr|小时|个小时|钟头|个钟头"),
    _loose("time", 86400, "day|天"),
    _loose("time", 604800, "week|周|星期|个星期"),
    _loose("time", 2629800, "month|个月"),
    _loose("time", 31557600, "year|yr|年|岁|周年|周岁"),
    _unit("energy", 1, "kilowatt-hours|kWh|kilowatt hours", "千瓦时", "kilowatt hour|度电"),
    _loose("power", 1, "watt|瓦"),
    _metric("power", 1e3, "kilowatt", "kW", "千瓦", ""),
    _metric("power", 1e6, "megawatt", "MW", "兆瓦", ""),
    _metric("power", 1e9, "gigawatt", "GW", "吉瓦", ""),
    _loose("data", 1e3, "KB|kilobyte"),
    _loose("data", 1e6, "MB|megabyte"),
    _loose("data", 1e9, "GB|gigabyte"),
    _loose("data", 1e12, "TB|terabyte"),
)

_MONEY = {
    "USD": "$|US$|dollar|US dollar|U.S. dollar|美元|美金",
    "CNY": "¥|￥|RMB|yuan|renminbi|Chinese yuan|元|圆|人民币|元人民币|块钱",
    "EUR": "€|euro|欧元",
    "GBP": "£|￡|pound|British pound|sterling|英镑|镑",
    "JPY": "¥|￥|yen|Japanese yen|日元|日圆",
    "HKD": "HK$|Hong Kong dollar|HK dollar|港元|港币|元港币",
    "TWD": "NT$|NTD|Taiwan dollar|New Taiwan dollar|新台币|台币|元新台币|元台币",
    "AUD": "A$|AU$|Australian dollar|澳元|澳币|澳大利亚元",
    "CAD": "C$|CA$|Canadian dollar|加元|加币|加拿大元",
    "SGD": "S$|Singapore dollar|新元|新加坡元",
    "NZD": "NZ$|New Zealand dollar|新西兰元|纽元",
    "KRW": "₩|won|Korean won|韩元",
    "INR": "₹|Rs|rupee|卢比",
    "RUB": "₽|ruble|rouble|卢布",
    "CHF": "franc|Swiss franc|法郎|瑞士法郎|瑞郎",
    "BRL": "R$|reais|雷亚尔",
    "THB": "baht|泰铢",
    "MXN": "peso|比索",
}
# No fixed rate converts money, so each currency is a dimension of its own.
CURRENCIES = {code: _loose(code, 0, f"{code}|{spellings}") for code, spellings in _MONEY.items()}
