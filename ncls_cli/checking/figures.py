"""Reading a text's numbers, each with its unit, its sign and all that it may mean."""

import re
from dataclasses import dataclass

from ncls_cli.text.measures import unit_beside
from ncls_cli.text.numerals import CARDINALS, ORDINALS, Numeral
from ncls_cli.text.rare_numerals import find_all_numerals

_MONTHS = "january february march april may june july august september october november december"
_MONTH = re.compile(
    rf"\b(?:{_MONTHS.replace(' ', '|')}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b", re.I
)
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_PERCENT = re.compile(r" ?(?:%|％|-?per ?-?cent|pct\b|pc\b|个?百分点)", re.I)
_RANGE = re.compile(r"[\s%％]{0,2}(?:[-–—~～、至到和或]{1,2}|to|and|or|,)\s?\D{0,3}$|美?元[至到]$")
_HEDGE_BEFORE = re.compile(
    r"(?i)(?:about|around|roughly|nearly|almost|over|than|some|under|approximately|least|up to"
    r"|close to|estimated|[约近逾超]|超过|将近|不到|至少|高达)\W{0,2}(?:US)?[$£€¥]?$"
)
_HEDGE_AFTER = re.compile(r"\D{0,3}(?:[多余]|左右|以上|上下)|\+|-plus| or (?:so|more)")
_COUNTED = re.compile(
    r"[多余]?(?:[人名位年天月次岁个家起项件例辆架艘倍亿万日周号所座种条场枚]"
    "|小时|分钟|美元|元|公里|米)"
)
_CLOCK = re.compile(r"(?i)[:：.]\d\d|\s?[ap]\.?m\b| o'clock|\s?[点點时時]")
_WHOLE_CLOCK = re.compile(r"\d\d?\.\d\d")
_AFTER_CLOCK = re.compile(r"\d[:：.]$")
_SCALE_BEFORE_A_UNIT = re.compile("(?<=\\d)[万亿](?=[克米瓦卡帕伏分])")  # unlike the 千 of 千米
_DIGIT = "[一二两三四五六七八九零〇]"
_TWO_DIGITS = re.compile(f"(?<!{_DIGIT})[一二两三四五六七八九]{{2}}(?!{_DIGIT})")
_SUMS_UP = re.compile(r"(?i)\b(?:the|these|those|all|our) $")
_FIGURE = re.compile(r"\d")
_MINUS = re.compile(
    r"(?i)(?:(?:(?<![^\s(（:：,，=为是至到达了约于率幅温比长在有得报速润值])(?<![\d%％] )[-−－]"
    r"|(?<![胜担欺抱辜背肩\d])负|零下 ?|\bminus |\bnegative )[$£€¥]?|(?<=[$£€¥])[-−])$"
)
_BELOW_ZERO = re.compile(r"(?i)[^,.;]{0,18} below (?:zero|freezing)")
_MORNING = re.compile(r"(凌晨|清晨|早上|早晨|早间|上午|今早|今晨)的? ?$")
_AFTERNOON = re.compile(r"(下午|午后|傍晚|晚上|晚间|夜里|夜间|深夜|[今昨当明]?晚)的? ?$")
_HALF_AFTER = re.compile(
    r"(?i)(?:[:.]\d\d)?(?: o'clock)? ?(?:(?P<am>a\.m\b\.?|am\b|(?:in the|this) morning)"
    r"|p\.m\b\.?|pm\b|(?:in the|this) (?:afternoon|evening)|tonight)"
)
_REST_OF_TIME = re.compile(r"[:：]\d\d| ?[点點时時](?:半| ?\d\d? ?分)?")
_SHARE_PAID = re.compile(" ?折(?![叠线射扣磨腾返])")
_OFF = re.compile(r"(?i) ?(?:%|％|per ?cent) ?(?:off\b|discount|的?折扣|的?优惠)")
_DISCOUNT_OF = re.compile(r"(?i)(?:discount(?:ed)? (?:of|by)|优惠|便宜) ?$")


@dataclass(eq=False)
class Quantity:
    start: int  # with its sign and its unit
    end: int
    value: float
    values: set[float]  # all its readings
    in_words: bool = False
    percent: bool = False
    is_claim: bool = True  # false for a figure of speech
    hedged: bool = False
    exact: bool = False  # it cannot be the rounding of another
    unit: str = ""  # as it is spelled
    is_negative: bool = False
    is_month: bool = False
    is_morning: bool | None = None  # of an hour, where the text says which half of the day
    percent_off: float | None = None


def read_quantities(text: str) -> list[Quantity]:
    """In the order of the text."""
    following: tuple[Numeral, Quantity] | None = None
    found = []
    for numeral in reversed(list(find_all_numerals(text))):
        if scale := _SCALE_BEFORE_A_UNIT.match(text, numeral.end):
            size = 1e4 if scale[0] == "万" else 1e8
            numeral = Numeral(numeral.start, scale.end(), numeral.value * size, size)
        quantity = _read(numeral, text)
        # In "7 to 8 billion" and "3至5%", the first takes its scale or its unit from the second.
        if (
            following
            and following[0].start - numeral.end < 9
            and _RANGE.match(text[numeral.end : following[0].start])
        ):
            quantity.values |= {numeral.value * following[0].scale}
            quantity.percent |= following[1].percent
            following[1].is_negative &= text[numeral.end : following[0].start].strip() != "-"
            if 1900 < numeral.value < 2100 and following[0].value < 100:  # 2017-18
                following[1].values |= {numeral.value // 100 * 100 + following[0].value}
        found.append(quantity)
        following = numeral, quantity
    for month in _MONTH.finditer(text):
        name = month[0]
        dated = bool(_FIGURE.search(text[max(0, month.start() - 5) : month.end() + 3]))
        sure = name.istitle() and (dated or (len(name) > 3 and name != "March"))
        number = _MONTH_NUMBERS[name[:3].lower()]
        found.append(
            Quantity(
                *month.span(), number, {number}, True, is_claim=sure, exact=True, is_month=True
            )
        )
    return sorted(found, key=lambda quantity: quantity.start)


def _read(numeral: Numeral, text: str) -> Quantity:
    written, value = text[numeral.start : numeral.end], numeral.value
    before = text[max(0, numeral.start - 20) : numeral.start]
    after = text[numeral.end : numeral.end + 12]
    percent = bool(_PERCENT.match(after)) or before.endswith("百分之")
    readings = {value, *numeral.others}
    quantity = Quantity(numeral.start, numeral.end, value, readings, numeral.in_words, percent)
    quantity.hedged = bool(
        _HEDGE_BEFORE.search(before) or _HEDGE_AFTER.match(after) or "多" in written
    )
    is_year = written.isdigit() and 1500 <= value <= 2100
    previous = before.removesuffix("-")[-1:]
    in_name = previous.isascii() and previous.isalpha()  # as in COVID-19
    quantity.exact = (is_year and not quantity.hedged) or in_name
    if after[:1] == "成" and value <= 10 and after[1:2] not in tuple("员本为功立年人长果绩不"):
        quantity.end, quantity.values, quantity.percent = numeral.end + 1, {10 * value}, True
        return quantity
    if 1 <= value < 100 and value != 10 and (discount := _SHARE_PAID.match(text, numeral.end)):
        paid = 10 * value if value < 10 else value  # 八折 is 20% off
        quantity.end, quantity.values, quantity.percent = discount.end(), {paid, 100 - paid}, True
        quantity.percent_off = 100 - paid
        return quantity
    _read_unit(quantity, text, numeral, is_year)
    _read_sign(quantity, text, numeral)
    if value < 24.6 and (_CLOCK.match(after) or _HALF_AFTER.match(text, numeral.end)):
        _read_half_of_day(quantity, text, numeral)
        quantity.values |= {value + 12, abs(value - 12)}
        if _WHOLE_CLOCK.fullmatch(written):  # 7.50 am
            hour = float(written.partition(".")[0])
            quantity.values |= {hour, hour + 12}
    if after.startswith((" decade", "-decade")):
        quantity.values.add(10 * value)
    if before.lower().endswith("half a "):
        quantity.values.add(value / 2)
    if is_year and after[:1] == "s":  # the 1990s are 20世纪90年代
        quantity.values |= {value % 100, value // 100 + 1}
    elif value < 100 and (after.startswith(("年代", "s", "后")) or before.endswith(("'", "’"))):
        quantity.values |= {1900 + value, 2000 + value}
    if numeral.in_words:
        quantity.values |= _loose_readings(written)
        is_hour = quantity.is_morning is not None and value > 1
        quantity.is_claim = percent or is_hour or _is_claim_in_words(written, value, before, after)
    if value == 0 and _AFTER_CLOCK.search(before):
        quantity.is_claim = False
    return quantity


def _loose_readings(written: str) -> set[float]:
    """一万六七千 is 16,000 or 17,000, and 九二 may be the year 1992."""
    pair = _TWO_DIGITS.search(written)
    if not pair:
        return set()
    if pair[0] == written:
        return {1900 + numeral.value for numeral in find_all_numerals(written)}
    choices = (written[: pair.start()] + digit + written[pair.end() :] for digit in pair[0])
    return {numeral.value for choice in choices for numeral in find_all_numerals(choice)}


def _read_unit(quantity: Quantity, text: str, numeral: Numeral, is_year: bool) -> None:
    marked = unit_beside(text, numeral.start, numeral.end)
    if marked and not (is_year and marked.spelling in ("年", "year")):
        quantity.start, quantity.end, quantity.unit = marked
    if off := _OFF.match(text, numeral.end):
        quantity.end, quantity.percent_off = off.end(), numeral.value
    elif quantity.percent and _DISCOUNT_OF.search(text, max(0, numeral.start - 15), numeral.start):
        quantity.percent_off = numeral.value


def _read_sign(quantity: Quantity, text: str, numeral: Numeral) -> None:
    if minus := _MINUS.search(text, max(0, numeral.start - 10), numeral.start):
        quantity.start, quantity.is_negative = min(quantity.start, minus.start()), True
    elif below := _BELOW_ZERO.match(text, numeral.end):
        quantity.end, quantity.is_negative = below.end(), True


def _read_half_of_day(quantity: Quantity, text: str, numeral: Numeral) -> None:
    hour, window = int(numeral.value), (max(0, numeral.start - 4), numeral.start)
    if half := _HALF_AFTER.match(text, numeral.end):
        quantity.end, quantity.is_morning = half.end(), bool(half["am"])
    elif rest := _REST_OF_TIME.match(text, numeral.end):
        quantity.end = rest.end()
        if part := _MORNING.search(text, *window):
            quantity.start, quantity.is_morning = part.start(), True
        elif part := _AFTERNOON.search(text, *window):
            runs_past_midnight = hour < 5 and "午" not in part[0]
            quantity.start, quantity.is_morning = part.start(), runs_past_midnight
        elif hour > 12:
            quantity.is_morning = False
    if hour % 12 == 0:  # people disagree on which half noon and midnight are in
        quantity.is_morning = None


def _is_claim_in_words(written: str, value: float, before: str, after: str) -> bool:
    """Not "one of them", "the two sides", "thousands", 十分, 万一 or the name 三一."""
    if written.isascii():
        if value < 5 and (_SUMS_UP.search(before) or after.startswith(("-dimension", "-way"))):
            return False
        words = re.split("[ -]", written.lower())
        return value > 1 and words[0] in CARDINALS and words[-1].removesuffix("s") not in ORDINALS
    vague = (
        written[0] in "百千万萬亿億"
        or bool(_TWO_DIGITS.fullmatch(written))
        or before.endswith(tuple("数几上第周期"))
        or after.startswith(("几", "分之"))
    )
    return not vague and (value > 10 or (value > 2 and bool(_COUNTED.match(after))))
