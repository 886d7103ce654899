"""Hints for numbers and money. English counts in thousands, and Chinese in tens of thousands."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ncls_cli.hints.hint import Hint
from ncls_cli.text.numerals import CARDINALS, Numeral, find_numerals

_ENGLISH_SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6}
_CHINESE_SCALES = {"万亿": 10**12, "亿": 10**8, "万": 10**4}
_MOST_DECIMALS = 4  # before a scale word. With more, the number is easier to read in full.

_CURRENCY_IN_ENGLISH = {
    **{"美元": "${}", "美金": "${}", "英镑": "£{}", "欧元": "{} euros", "日元": "{} yen"},
    **{"日圆": "{} yen", "韩圆": "{} won", "比索": "{} pesos", "泰铢": "{} baht"},
    **{"港元": "HK${}", "港币": "HK${}", "澳元": "A${}", "加元": "C${}", "新元": "S${}"},
    **{"新加坡元": "S${}", "韩元": "{} won", "卢布": "{} rubles", "卢比": "{} rupees"},
    **{"元新台币": "NT${}", "新台币": "NT${}", "元台币": "NT${}", "台币": "NT${}"},
    **{"元港币": "HK${}", "元人民币": "{} yuan", "人民币": "{} yuan", "元": "{} yuan"},
}
_CHINESE_CURRENCY = re.compile(
    rf" ?[多余]?({'|'.join(sorted(_CURRENCY_IN_ENGLISH, key=len, reverse=True))})"
    "(?<!元(?=[素件旦宵首老组]|器件|宇宙))"
)
_CURRENCY_BEFORE_YUAN = re.compile("(新?台币|港币|人民币|美金) ?$")

_CURRENCY_IN_CHINESE = {
    **{"$": "美元", "US$": "美元", "USD": "美元", "£": "英镑", "GBP": "英镑", "€": "欧元"},
    **{"EUR": "欧元", "HK$": "港元", "A$": "澳元", "AU$": "澳元", "C$": "加元", "CA$": "加元"},
    **{"S$": "新元", "NZ$": "新西兰元", "NT$": "新台币", "RMB": "元", "CNY": "元", "₹": "卢比"},
    **{"Rs": "卢比", "R$": "雷亚尔"},
}
_CURRENCY_SIGN = re.compile(
    rf"(?<![A-Za-z])({'|'.join(map(re.escape, _CURRENCY_IN_CHINESE))}) ?$",
)
_CURRENCY_WORDS = {
    **{"dollars": "美元", "US dollars": "美元", "U.S. dollars": "美元", "euros": "欧元"},
    **{"yuan": "元", "yen": "日元", "rupees": "卢比", "rubles": "卢布", "roubles": "卢布"},
}
_CURRENCY_WORD = re.compile(rf" ({'|'.join(map(re.escape, _CURRENCY_WORDS))})\b")
_OTHER_SIGN = re.compile(r"[$¥￥] ?$")

_CHINESE_RANGE = re.compile(" ?[-–—~～至到] ?")
_ENGLISH_RANGE = re.compile(r"(?: ?[-–—] ?| to )[$£€]?")
_AMBIGUOUS_SCALE = re.compile(r"(?i)[\d ][kmb]$")  # 5m may be metres, and 4K a screen
_VAGUE_OR_ORDINAL = tuple("数几上第")
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}
_DISCOUNT = re.compile("折(?![叠线射扣磨腾返])")
_TENTHS = re.compile("成(?![员本为功立年人长果绩不像品熟交都])")


def in_english(value: Decimal) -> str:
    """17,500 or 12.8 billion."""
    for word, scale in _ENGLISH_SCALES.items():
        if value >= scale and _decimals(value / scale) <= _MOST_DECIMALS:
            return f"{(value / scale).normalize():,f} {word}"
    return f"{value.normalize():,f}"


def in_chinese(value: Decimal) -> str:
    """1.75万 or 128亿."""
    for word, scale in _CHINESE_SCALES.items():
        if value >= scale and _decimals(value / scale) <= _MOST_DECIMALS:
            return f"{(value / scale).normalize():f}{word}"
    return f"{value.normalize():f}"


def _decimals(value: Decimal) -> int:
    return len(f"{value.normalize():f}".partition(".")[2])


def _exact(value: float) -> Decimal:
    return Decimal(f"{value:.14g}")


def _with_range_starts(
    text: str, joiner: re.Pattern[str]
) -> Iterator[tuple[Numeral | None, Numeral]]:
    """Each numeral, with the one before if that borrows its scale, as in "3 to 5 million"."""
    numerals = list(find_numerals(text))
    while numerals:
        last = numerals.pop()
        first = numerals[-1] if numerals else None
        if (
            first
            and first.scale == 1
            and first.value * last.scale < last.value
            and last.scale > 1
            and joiner.fullmatch(text, first.end, last.start)
        ):
            yield numerals.pop(), last
        else:
            yield None, last


def chinese_amounts(text: str) -> Iterator[Hint]:
    """Those that English writes otherwise."""
    for first, numeral in _with_range_starts(text, _CHINESE_RANGE):
        start, end = (first or numeral).start, numeral.end
        written = text[numeral.start : end]
        if written.isascii() and not written.replace(",", "").replace(".", "").isdigit():
            continue
        if special := _share(text, numeral) or _ordinal(text, numeral):
            yield special
            continue
        currency = _CHINESE_CURRENCY.match(text, end)
        if numeral.in_words and not _counts_in_chinese(text, numeral, bool(currency)):
            continue
        if written.isascii() and not currency:
            continue
        amounts = [written if written.isascii() else in_english(_exact(numeral.value))]
        if first:
            amounts.insert(0, in_english(_exact(first.value * numeral.scale)))
        form = "{}"
        if currency:
            end, form = currency.end(), _CURRENCY_IN_ENGLISH[currency[1]]
            named = _CURRENCY_BEFORE_YUAN.search(text, max(0, start - 4), start)
            if named and currency[1] == "元":
                start, form = named.start(), _CURRENCY_IN_ENGLISH[named[1]]
        if form.endswith("{}"):  # a sign is repeated, and a word is not
            translation = " to ".join(map(form.format, amounts))
        else:
            translation = form.format(" to ".join(amounts))
        yield Hint(start, end, translation, certain=not numeral.in_words)


def _share(text: str, numeral: Numeral) -> Hint | None:
    """百分之三十 is 30%, and so is 三成. 八折 is the price that is left, so it is 20% off."""
    value = _exact(numeral.value)
    if text.endswith("百分之", 0, numeral.start):
        return Hint(numeral.start - 3, numeral.end, f"{in_english(value)}%", certain=True)
    if 1 <= value < 10 and _TENTHS.match(text, numeral.end):
        return Hint(numeral.start, numeral.end + 1, f"{in_english(10 * value)}%", certain=False)
    if 1 <= value < 100 and value != 10 and _DISCOUNT.match(text, numeral.end):
        off = 100 - (10 * value if value < 10 else value)
        return Hint(numeral.start, numeral.end + 1, f"{in_english(off)}% off", certain=False)
    return None


def _ordinal(text: str, numeral: Numeral) -> Hint | None:
    """第七十二 is 72nd. A model knows those up to the tenth, which English spells out."""
    number = int(numeral.value)
    if not (numeral.in_words and text.endswith("第", 0, numeral.start)):
        return None
    if numeral.others or not 10 < number < 10_000:
        return None
    ending = "th" if 10 < number % 100 < 14 else _ORDINAL_ENDINGS.get(number % 10, "th")
    return Hint(numeral.start - 1, numeral.end, f"{number}{ending}", certain=False)


def _counts_in_chinese(text: str, numeral: Numeral, is_money: bool) -> bool:
    """Numerals in characters are also parts of idioms, of vague amounts and of ordinals."""
    written = text[numeral.start : numeral.end]
    is_ambiguous = numeral.others and not ("点" in written and numeral.scale > 1)
    if is_ambiguous or written[0] in "零百千万亿" or written.startswith("一一"):
        return False
    if text.endswith(_VAGUE_OR_ORDINAL, 0, numeral.start):
        return False
    if text.startswith(("几", "分之"), numeral.end):
        return False
    return numeral.value > 10 or (is_money and numeral.value > 2)


def english_amounts(text: str) -> Iterator[Hint]:
    """Those that Chinese writes otherwise."""
    for first, numeral in _with_range_starts(text, _ENGLISH_RANGE):
        start, end = (first or numeral).start, numeral.end
        written = text[numeral.start : end]
        sign = _CURRENCY_SIGN.search(text, max(0, start - 5), start)
        word = _CURRENCY_WORD.match(text, end)
        is_money = sign or word or _OTHER_SIGN.search(text, max(0, start - 2), start)
        if not written.isascii() or (numeral.in_words and not _counts_in_english(text, numeral)):
            continue
        if _AMBIGUOUS_SCALE.search(written) and not is_money:
            continue
        is_plain = numeral.scale == 1 and not numeral.in_words
        if is_plain and not (sign or word):
            continue
        amounts = [written if is_plain else in_chinese(_exact(numeral.value))]
        if first:
            amounts.insert(0, in_chinese(_exact(first.value * numeral.scale)))
        currency = ""
        if word:
            end, currency = word.end(), _CURRENCY_WORDS[word[1]]
        if sign:
            start, currency = sign.start(), _CURRENCY_IN_CHINESE[sign[1]]
        yield Hint(start, end, "至".join(amounts) + currency, certain=not numeral.in_words)


def _counts_in_english(text: str, numeral: Numeral) -> bool:
    """Not "millions", "the twenties", an ordinal, or the start of "two million and a half"."""
    words = re.split("[ -]", text[numeral.start : numeral.end].lower())
    if words[0] not in CARDINALS or words[-1].endswith(("s", "th", "first", "second", "third")):
        return False
    return numeral.value > 10 and not text.startswith(" and a half", numeral.end)
