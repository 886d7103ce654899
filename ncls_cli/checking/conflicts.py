"""How a number that has the source's value may still say something else."""

import re
from collections.abc import Iterator

from ncls_cli.checking.doubt import Doubt
from ncls_cli.checking.figures import Quantity, read_quantities
from ncls_cli.hints.dates import MONTHS, chinese_dates, english_dates
from ncls_cli.text.measures import are_one_unit

_FALL = re.compile(
    r"(?i)\b(?:f[ae]ll|drop|declin|decreas|down|lower|los[set]|losing|shr[aiu]nk|contract|slump"
    r"|sli[dp]|plung|plummet|tumbl|s[aiu]nk|dip|cut|reduc|slash|less|fewer|below|deficit|shed|eas"
    r"|slow|narrow|weak|negative|minus|sub-?zero)|[降跌减亏滑缩挫低少负落削损弱]|下[调行修]|赤字|逆差|放缓"
)
_FELL_BY = re.compile(
    r"(?i)(?:\b(?:fell|fall(?:s|en)?|drop(?:s|ped)?|decline[sd]?|decrease[sd]?|down)(?: by| of)? "
    r"|(?:下[降跌滑调]|减少|降低|[降跌]幅?)[了达为约]{0,2} ?)$"
)
_ROSE_BY = re.compile(
    r"(?i)(?:\b(?:rose|rise[sn]?|gr[eo]w[sn]?|increase[sd]?|up|gained|climbed|jumped)(?: by| of)? "
    r"|(?:上[涨升调]|增[长加]|提[高升]|[增涨]幅?)[了达为约]{0,2} ?)$"
)
_IN_CHINESE = re.compile(r"(\d+)月(\d+)日")
_IN_ENGLISH = re.compile(rf"({'|'.join(MONTHS)}) (\d\d?)\b")
_MONTH_MARK = re.compile(r" ?(?:[-–—~至到、和] ?\d\d? ?)?月")
_CLOCK = re.compile(r"\d\d?:[0-5]\d(?![:\d])")
_COUNT = re.compile(r"[\d一二两三四五六七八九十]+ ?[多余]?[次人名位个家起项件例辆架艘天岁]")
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)\b")
_TIME = re.compile(r"\d\d? ?(?:时(?![代期])|点 ?\d\d? ?分)|(?<=\d[时点])\d\d?分")


def conflict(claim: Quantity, stated: Quantity, output: str, source: str) -> bool:
    """Whether the two differ in their unit, sign, half of the day or discount."""
    if _confuses_a_time(claim, stated, output, source):
        return True
    both_have_units = claim.unit and stated.unit and claim.unit != stated.unit
    if both_have_units and not are_one_unit(claim.unit, stated.unit, f"{output}\n{source}"):
        return True
    if None not in (claim.is_morning, stated.is_morning) and claim.is_morning != stated.is_morning:
        return True
    if claim.percent_off and stated.percent_off:
        return abs(claim.percent_off - stated.percent_off) > 1e-6
    if claim.is_negative != stated.is_negative:  # -3% may be told as a fall of 3%
        unsigned, text = (stated, source) if claim.is_negative else (claim, output)
        has_a_dash = text.endswith("-", 0, unsigned.start)  # which was taken for a hyphen
        return not (
            has_a_dash or _FALL.search(text, max(0, unsigned.start - 60), unsigned.end + 30)
        )
    return _is_turned_round(claim, output, stated, source) or _is_turned_round(
        stated, source, claim, output
    )


def _confuses_a_time(claim: Quantity, stated: Quantity, output: str, source: str) -> bool:
    """As "at 5:00" for 5次 does, and "on the 14th" for 14时."""
    if _CLOCK.match(output, claim.start):
        return bool(_COUNT.match(source, stated.start))
    return bool(_ORDINAL.match(output, claim.start) and _TIME.match(source, stated.start))


def _is_turned_round(fall: Quantity, fall_text: str, rise: Quantity, rise_text: str) -> bool:
    fell = _FELL_BY.search(fall_text, max(0, fall.start - 16), fall.start)
    return bool(fell and _ROSE_BY.search(rise_text, max(0, rise.start - 16), rise.start))


def misdated(output: str, source: str) -> Iterator[Doubt]:
    """Dates whose day and month have changed places, or whose month the source does not name."""
    written = _dates(output)
    stated = _dates(source) if written else {}
    for (month, day), text in written.items():
        if (month, day) in stated:
            continue
        same_day = [own for date, own in stated.items() if date[1] == day and date not in written]
        if (day, month) in stated and (day, month) not in written:
            yield Doubt(text, stated[day, month], "date")
        elif same_day and month not in _months(source):
            yield Doubt(text, same_day[0], "date")


def _dates(text: str) -> dict[tuple[int, int], str]:
    """By month and day. A hint gives each in the other language, always in one form."""
    dates: dict[tuple[int, int], str] = {}
    for hint in english_dates(text):
        if date := _IN_CHINESE.search(hint.translation):
            dates.setdefault((int(date[1]), int(date[2])), text[hint.start : hint.end])
    for hint in chinese_dates(text) if "月" in text else ():
        if date := _IN_ENGLISH.match(hint.translation):
            dates.setdefault((MONTHS.index(date[1]) + 1, int(date[2])), text[hint.start : hint.end])
    return dates


def _months(text: str) -> set[float]:
    quantities = read_quantities(text)
    return {each.value for each in quantities if each.is_month or _MONTH_MARK.match(text, each.end)}
