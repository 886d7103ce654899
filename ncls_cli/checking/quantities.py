"""Which of an output's quantities, dates and percentages its source does not state.

The output is read narrowly, for what it surely claims. The source is read widely, for all that a
translator might fairly make of it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from ncls_cli.text.numerals import CARDINALS, ORDINALS, Numeral, find_numerals

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTH = re.compile(
    rf"\b(?:{_MONTHS.replace(' ', '|')}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b", re.I
)
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_WEEKDAY = re.compile(
    rf"\b(?:{_DAYS.replace(' ', '|')})|(?:[周週]|星期|礼拜)([一二三四五六日])(?![次天个些直起度])"
    "|星期天",
    re.I,
)
_WEEKDAY_NUMBERS = {name: number for number, name in enumerate(_DAYS.split())}
_WEEKDAY_NUMBERS |= {name: number for number, name in enumerate("一二三四五六日")} | {"星期天": 6}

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
# Words that are spelled with a numeral, and count nothing.
_IDIOM = re.compile(
    "(?<![一二三四五六七八九十百千万零第])(?:一[些起直定样般切旦致再边面下点系律向行]|十[分足](?![钟之]))"
    "|(?<=[统唯同这那进])一"
)
_AFTER_CLOCK = re.compile(r"\d[:：.]$")
_FRACTION = re.compile(
    r"(?i)\b(?:a|one|two|three|four|nine|\d)[ -](?:(?:third|quarter|fifth|tenth)s?"
    r"|(?:in|out of) (?:three|four|five|ten|10))\b"
    r"|[三四五十]分之[一二三四九]|[一二三四五六七八九\d.]{1,3}折"
)
_ONE = r"\b(?:an?|single|once|only|last|past|next|annual|daily|per)\b|首|每|单[一个]|元[旦月]|冠军"
_TWO = r"\b(?:both|pair|couple|twice|doubl\w+|twins?|duo|dual|bi\w+ly|again)\b|[双俩倍]|亚军|翻番"
# The numbers that a translator may write for a word of the source.
_IMPLIED = {
    _ONE: (1,),
    _TWO: (2,),
    r"\b(?:trio|tripl\w+|trebl\w+|thrice|hat-trick)\b|季军": (3,),
    r"\b(?:half|halves|halved)\b|半": (0.5, 50, 30, 6, 2),
    r"\bquarter|刻": (0.25, 25, 15, 45, 4),
    r"\bdecades?\b": (10,),
    r"\bcentur(?:y|ies)\b|世纪": (100,),
    r"\bfortnight|\b(?:two|2)[ -]weeks?|两周": (2, 14),
    r"\b(?:noon|midday|midnight)\b|中午|午夜|零点": (12, 0, 24),
    r"\bround.the.clock|全天": (24,),
    r"coronavirus|covid|新冠|冠状病毒|疫情": (19, 2019),
}
_IMPLIED_PATTERNS = [(re.compile(pattern, re.I), values) for pattern, values in _IMPLIED.items()]
_FIGURE = re.compile(r"\d")
_MOST_PAIRED = 30  # in a text with more numbers, some are always repeated and some left out
_UNHEDGED_ERROR, _HEDGED_ERROR = 0.05, 0.2


@dataclass
class Quantity:
    text: str
    values: set[float]  # its readings
    percent: bool = False
    is_claim: bool = True  # false for a figure of speech
    hedged: bool = False
    exact: bool = False  # it cannot be the rounding of another


def unstated(output: str, source: str, is_translation: bool = False) -> list[str]:
    """The output's numbers and weekdays that the source does not give, as the output has them."""
    missing = []
    written = list(_quantities(output))
    if claims := [each for each in written if each.is_claim]:
        stated = list(_quantities(_IDIOM.sub(" ", source)))
        shares = _shares(source, stated)
        plain = shares.union(*(each.values for each in stated))
        known = {True: sorted(shares), False: sorted(plain)}
        doubted = [claim for claim in claims if not _is_supported(claim, known[claim.percent])]
        if doubted:  # seldom, so the slower readings wait until here
            implied = {
                v for pattern, own in _IMPLIED_PATTERNS if pattern.search(source) for v in own
            }
            known = {True: sorted(implied & {25, 50}), False: sorted(implied | _derived(source))}
            missing = [c.text for c in doubted if not _is_supported(c, known[c.percent], False)]
        if is_translation and not missing:
            missing = _in_place_of_another(written, stated)
    if days := _weekdays(output):
        given = _weekdays(source)
        missing += [text for day, text in days.items() if day not in given]
    return list(dict.fromkeys(missing))


def _in_place_of_another(written: list[Quantity], stated: list[Quantity]) -> list[str]:
    """A translation that lacks one of its source's figures, and has another once too often."""
    if len(stated) > _MOST_PAIRED:
        return []
    spare, surplus = sorted(stated, key=lambda each: not each.is_claim), []
    for each in sorted(written, key=lambda each: (not each.is_claim, len(each.values))):
        close = [one for one in spare if _is_supported(each, sorted(one.values))]
        exact = [one for one in close if one.values & each.values]
        partner = next(iter(exact or close), None)
        if partner:
            spare.remove(partner)
        if each.is_claim and not (partner and partner.is_claim) and _FIGURE.search(each.text):
            surplus.append(each.text)
    used = set[float]().union(*(each.values for each in written))
    lacking = any(each.is_claim and not each.values & used for each in spare)
    return surplus if lacking else []


def _quantities(text: str) -> Iterator[Quantity]:
    following: tuple[Numeral, Quantity] | None = None
    found = []
    for numeral in reversed(list(find_numerals(text))):
        quantity = _read(numeral, text)
        # In "7 to 8 billion" and "3至5%", the first takes its scale or its unit from the second.
        if (
            following
            and following[0].start - numeral.end < 9
            and _RANGE.match(text[numeral.end : following[0].start])
        ):
            quantity.values |= {numeral.value * following[0].scale}
            quantity.percent |= following[1].percent
            if 1900 < numeral.value < 2100 and following[0].value < 100:  # 2017-18
                following[1].values |= {numeral.value // 100 * 100 + following[0].value}
        found.append(quantity)
        following = numeral, quantity
    yield from reversed(found)
    for month in _MONTH.finditer(text):
        name = month[0]
        dated = bool(_FIGURE.search(text[max(0, month.start() - 5) : month.end() + 3]))
        sure = name.istitle() and (dated or (len(name) > 3 and name != "March"))
        yield Quantity(name, {_MONTH_NUMBERS[name[:3].lower()]}, is_claim=sure, exact=True)


def _read(numeral: Numeral, text: str) -> Quantity:
    written, value = text[numeral.start : numeral.end], numeral.value
    before = text[max(0, numeral.start - 20) : numeral.start]
    after = text[numeral.end : numeral.end + 12]
    unit = _PERCENT.match(after)
    percent = bool(unit) or before.endswith("百分之")
    quantity = Quantity(written + (unit[0] if unit else ""), {value, *numeral.others}, percent)
    quantity.hedged = bool(
        _HEDGE_BEFORE.search(before) or _HEDGE_AFTER.match(after) or "多" in written
    )
    is_year = written.isdigit() and 1500 <= value <= 2100
    previous = before.removesuffix("-")[-1:]
    in_name = previous.isascii() and previous.isalpha()  # as in COVID-19
    quantity.exact = (is_year and not quantity.hedged) or in_name
    if after[:1] == "成" and value <= 10 and after[1:2] not in tuple("员本为功立年人长果绩不"):
        return Quantity(f"{written}成", {10 * value}, percent=True, hedged=quantity.hedged)
    if value <= 24 and _CLOCK.match(after):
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
    elif value < 100 and (after.startswith(("年代", "s")) or before.endswith(("'", "’"))):
        quantity.values |= {1900 + value, 2000 + value}
    if numeral.in_words:
        quantity.is_claim = percent or _is_claim_in_words(written, value, before, after)
    if value == 0 and _AFTER_CLOCK.search(before):
        quantity.is_claim = False
    return quantity


def _is_claim_in_words(written: str, value: float, before: str, after: str) -> bool:
    """Not "one of them", "thousands", 十分 or 万一."""
    if written.isascii():
        words = re.split("[ -]", written.lower())
        return value > 1 and words[0] in CARDINALS and words[-1].removesuffix("s") not in ORDINALS
    vague = (
        written[0] in "百千万萬亿億"
        or written == "一一"
        or before.endswith(tuple("数几上第周期"))
        or after.startswith(("几", "分之"))
    )
    return not vague and (value > 10 or (value > 2 and bool(_COUNTED.match(after))))


def _shares(source: str, stated: list[Quantity]) -> set[float]:
    """Percentages, and the fractions and discounts that may be told as one."""
    shares = {value for each in stated if each.percent for value in each.values}
    for match in _FRACTION.finditer(source):
        numbers = [
            numeral.value for numeral in find_numerals(match[0].replace("quarter", "fourth"))
        ]
        if match[0].endswith("折") and numbers:
            paid = numbers[0] * (10 if numbers[0] < 10 else 1)
            shares |= {paid, 100 - paid}
        elif any(numbers):
            shares.add(100 * (min(numbers) if len(numbers) > 1 else 1) / max(numbers))
    return shares


def _derived(source: str) -> set[float]:
    """The same amounts in another unit, and the parts of a time or a date that is one figure."""
    values: set[float] = set()
    for numeral in find_numerals(source):
        value, after = numeral.value, source[numeral.end : numeral.end + 18].lower()
        if re.match(r"[ -]centur|个?多?世纪|(?:st|nd|rd|th)[ -]centur", after):
            values |= {100 * value, 100 * (value - 1)}
        if re.match(r"[ -]and[ -]a[ -]half|\D{0,2}半", after):
            values.add(value + 0.5)
        if not numeral.in_words:
            written = source[numeral.start : numeral.end]
            if re.fullmatch(r"\d\d?\.\d\d?", written):  # 7.30 may be a time or a date
                values.update(map(float, written.split(".")))
            if len(written) == 4 and written.isdigit():
                values.add(value % 100)
                if re.match(r" ?(?:gmt|bst|h)", after):  # 1430 GMT
                    values.add(value // 100)
    return values


def _is_supported(claim: Quantity, known: list[float], may_round: bool = True) -> bool:
    for value in claim.values:
        place = bisect_left(known, value)
        for near in known[max(0, place - 1) : place + 1]:
            if abs(near - value) <= 1e-9 * value:
                return True
            if may_round and not claim.exact and _rounds_to(near, value, claim.hedged):
                return True
    return False


def _rounds_to(stated: float, claimed: float, hedged: bool) -> bool:
    """6.98 billion may be called 7 billion, and 4,012 may be called over 4,000."""
    unit, error = _last_place(claimed), abs(stated - claimed)
    if unit <= _last_place(stated):
        return False
    if hedged:
        return error < unit and error <= _HEDGED_ERROR * stated
    small_count = stated < 100 and stated % 1 == 0
    close = error <= _UNHEDGED_ERROR * stated or stated % 1 > 0
    return error <= unit / 2 * (1 + 1e-9) and close and not small_count


def _last_place(value: float) -> float:
    """Of its last digit that is not zero: 100 for 4,300."""
    mantissa, _, exponent = f"{value:.11e}".partition("e")
    return 10.0 ** (int(exponent) - len(mantissa.rstrip("0").partition(".")[2]))


def _weekdays(text: str) -> dict[int, str]:
    return {_WEEKDAY_NUMBERS[(day[1] or day[0]).lower()]: day[0] for day in _WEEKDAY.finditer(text)}
