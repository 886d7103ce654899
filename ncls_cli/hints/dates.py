"""Hints for dates, decades and times of day."""

import re
from collections.abc import Iterator

from ncls_cli.hints.hint import Hint
from ncls_cli.text.numerals import find_numerals

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)

_NOT_AFTER_A_NUMBER = r"(?<![\d.零一二三四五六七八九十第])"
_SMALL = r"\d\d?|[一二三]?十[一二三四五六七八九]?|[一二三四五六七八九两]"
_CHINESE_DATE = re.compile(
    rf"{_NOT_AFTER_A_NUMBER}(?:(?P<year>\d{{4}}|[一二][〇零一二三四五六七八九]{{3}}) ?年 ?)?"
    rf"(?P<month>{_SMALL}) ?月(?![龄球亮饼])(?:份| ?(?P<day>{_SMALL}) ?[日号])?"
)
_CHINESE_MONTHS = re.compile(
    rf"{_NOT_AFTER_A_NUMBER}(?P<first>{_SMALL}) ?[-–—~～至到] ?(?P<last>{_SMALL}) ?月份?"
    r"(?! ?\d\d? ?[日号])"
)
_CHINESE_YEAR = re.compile(f"{_NOT_AFTER_A_NUMBER}[一二][〇零八九][〇零一二三四五六七八九]{{2}}年")
_LUNAR = re.compile("[农阴旧]历.{0,4}$")
_CHINESE_DECADE = re.compile(
    r"(?:上个?|(?P<century>\d\d|二十|十[八九]) ?)世纪 ?"
    r"(?P<decade>[1-9]0|[二三四五六七八九]十) ?年代"
)
_CHINESE_TIME = re.compile(
    rf"(?P<part>凌晨|清晨|早上|早晨|上午|中午|下午|傍晚|晚上|晚间) ?(?P<hour>{_SMALL})"
    r"(?:[:：](?P<clock>[0-5]\d)(?![:：\d])| ?[点时](?:(?P<half>半)| ?(?P<minute>[0-5]?\d) ?分"
    r"|钟|整|(?![\d一二三四五十零])))"
)
_CHINESE_CLOCK = re.compile(
    rf"{_NOT_AFTER_A_NUMBER}(?P<hour>[01]?\d|2[0-4]) ?[点时] ?(?P<minute>[0-5]?\d) ?分(?!钟)"
)
_MORNING = ("凌晨", "清晨", "早上", "早晨", "上午")

_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
_MONTH_NAMES = "|".join([*MONTHS, *map(str.upper, MONTHS)])
_MONTH = rf"(?P<month>(?:{_MONTH_NAMES})\b|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b\.?)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|ST|ND|RD|TH)?\b(?![.,:]\d|%)"
_YEAR = r"(?P<year>(?:1[5-9]|20)\d\d)\b"
_ENGLISH_DATES = (
    re.compile(rf"\b{_MONTH} {_DAY}(?:[-–](?P<last>[0-3]?\d)\b)?(?:,? {_YEAR})?"),
    re.compile(rf"(?<![\w.,:$£€–-]){_DAY}(?: of)? {_MONTH}(?:,? {_YEAR})?"),
    re.compile(rf"\b{_MONTH}(?:,| of)? {_YEAR}"),
)
# The months from March to August are also names and other words, so they need a sign of time.
_MONTH_ALONE = re.compile(
    r"\b(?P<month>January|February|September|October|November|December)\b"
    r"|\b(?:[Ii]n|[Tt]his|[Ll]ast|[Nn]ext|[Ss]ince|until|early|late|mid|end of)[ -]"
    r"(?P<doubtful>March|April|May|June|July|August)\b(?!['’]s| [A-Z][a-z])"
)
_ENGLISH_DECADE = re.compile(r"\b(?P<century>1[6-9])(?P<decade>[1-9]0)['’]?s\b")
_ENGLISH_TIME = re.compile(
    r"(?i)(?<![\w.:])(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))? ?"
    r"(?P<half>[ap])(?:m\b|\.m\b\.?)"
)


def _value(numeral: str) -> int:
    return int(next(find_numerals(numeral)).value)


def chinese_dates(text: str) -> Iterator[Hint]:
    """They may overlap, and then the earlier is the better reading."""
    for match in _CHINESE_MONTHS.finditer(text):
        first, last = _value(match["first"]), _value(match["last"])
        if 1 <= first < last <= 12:
            yield Hint(*match.span(), f"{MONTHS[first - 1]} to {MONTHS[last - 1]}", certain=True)
    for match in _CHINESE_DATE.finditer(text):
        month = _value(match["month"])
        day = _value(match["day"]) if match["day"] else None
        if (
            not 1 <= month <= 12
            or match["month"] == "两"
            or (day is not None and not 1 <= day <= 31)
        ):
            continue
        if _LUNAR.search(text, max(0, match.start() - 6), match.start()):
            continue
        translation = MONTHS[month - 1]
        if day:
            translation += f" {day}"
        if match["year"]:
            translation += f"{',' if day else ''} {_value(match['year'])}"
        # 一月 alone may be "one month".
        yield Hint(*match.span(), translation, bool(day) or match["month"].isdigit())
    for match in _CHINESE_YEAR.finditer(text):
        yield Hint(*match.span(), str(_value(match[0])), certain=True)
    for match in _CHINESE_DECADE.finditer(text):
        century = _value(match["century"] or "20")
        yield Hint(*match.span(), f"{century - 1}{_value(match['decade'])}s", certain=True)
    for match in _CHINESE_TIME.finditer(text):
        if (hour := _value(match["hour"])) <= 24:
            yield Hint(*match.span(), _english_time(match, hour), certain=True)
    for match in _CHINESE_CLOCK.finditer(text):
        yield Hint(*match.span(), f"{int(match['hour'])}:{int(match['minute']):02}", certain=True)


def _english_time(match: re.Match[str], hour: int) -> str:
    minute = 30 if match["half"] else int(match["clock"] or match["minute"] or 0)
    if match["part"] == "中午":
        is_morning = 10 <= hour < 12
    elif match["part"].startswith("晚"):
        is_morning = hour in (12, 24) or hour < 5  # the evening runs on past midnight
    else:
        is_morning = match["part"] in _MORNING
    clock = f"{hour % 12 or 12}:{minute:02}" if minute else f"{hour % 12 or 12}"
    return f"{clock} {'a.m.' if is_morning else 'p.m.'}"


def english_dates(text: str) -> Iterator[Hint]:
    """They may overlap, and then the earlier is the better reading."""
    for pattern in _ENGLISH_DATES:
        for match in pattern.finditer(text):
            day = match.groupdict().get("day")
            if day and not 1 <= int(day) <= 31:
                continue
            translation = f"{_MONTH_NUMBERS[match['month'][:3].lower()]}月"
            if match["year"]:
                translation = f"{match['year']}年{translation}"
            if day:
                translation += f"{int(day)}日"
            if last := match.groupdict().get("last"):
                translation += f"至{int(last)}日"
            yield Hint(match.start(), _before_a_full_stop(text, match), translation, certain=True)
    for match in _MONTH_ALONE.finditer(text):
        group = "month" if match["month"] else "doubtful"
        yield Hint(*match.span(group), f"{MONTHS.index(match[group]) + 1}月", certain=True)
    for match in _ENGLISH_DECADE.finditer(text):
        yield Hint(*match.span(), f"{int(match['century']) + 1}世纪{match['decade']}年代", True)
    for match in _ENGLISH_TIME.finditer(text):
        yield Hint(match.start(), _before_a_full_stop(text, match), _chinese_time(match), True)


def _before_a_full_stop(text: str, match: re.Match[str]) -> int:
    """The dot of an abbreviation may end the sentence too."""
    if match[0].endswith(".") and match.end() == len(text):
        return match.end() - 1
    return match.end()


def _chinese_time(match: re.Match[str]) -> str:
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    if match["half"].lower() == "a":
        part = "凌晨" if hour % 12 < 6 else "上午"
    elif hour == 12:
        part = "中午"
    else:
        part = "下午" if hour < 7 else "晚上"
    return f"{part}{hour}点{minute}分" if minute else f"{part}{hour}点"
