"""The days of the week, in both languages."""

import re
from collections.abc import Iterator

_ENGLISH = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CHINESE = "一二三四五六日"
# 每周三次 is "three times a week", and 四周 may be followed by any word.
WEEKDAY = re.compile(
    rf"(?<![A-Za-z])(?ai:{'|'.join(_ENGLISH)})(?=s?(?![A-Za-z]))"
    r"|(?:星期|礼拜)[一二三四五六日天]"
    r"|(?<![一两二三四五六\d])[周週][一二三四五六日](?![次天个十百千万]|(?<=一)[些直度])"
)


def find_weekdays(text: str) -> Iterator[tuple[int, int, int]]:
    """Where each one starts and ends, and its number, from 0 for Monday."""
    for match in WEEKDAY.finditer(text):
        if match[0].isascii():
            number = _ENGLISH.index(match[0].title())
        else:
            number = _CHINESE.index(match[0][-1].replace("天", "日"))
        yield match.start(), match.end(), number


def weekday_names(number: int, language: str) -> tuple[str, ...]:
    if language == "zh":
        return f"周{_CHINESE[number]}", f"星期{_CHINESE[number]}"
    return _ENGLISH[number], f"{_ENGLISH[number]}s"
