"""Lengths of time with a small number in words. Elsewhere such a number may be part of an idiom."""

import re
from collections.abc import Iterator

_ENGLISH_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_CHINESE_COUNTS = "两三四五六七八九十"
_ENGLISH_UNITS = ("minute", "hour", "day", "week", "month", "year")
_CHINESE_UNITS = ("分钟", "小时", "天", "周", "个月", "年")

_ENGLISH = re.compile(
    rf"(?i)(?<![\w-])(?<!ty )(?<!and )({'|'.join(_ENGLISH_COUNTS)}) ({'|'.join(_ENGLISH_UNITS)})s\b"
)
# Not 十三年, 第三天, 三周年, 三年级, 四周 ("all around") or 两年半.
_CHINESE = re.compile(
    rf"(?<![零〇一二{_CHINESE_COUNTS}百千万几数第周期])([{_CHINESE_COUNTS}])个?"
    rf"({'|'.join(_CHINESE_UNITS)})(?<!四周)(?![年级半如])"
)


def find_durations(text: str, source: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Where each starts and ends, and the ways to write it in the other language."""
    if source == "zh":
        for match in _CHINESE.finditer(text):
            count = _ENGLISH_COUNTS[_CHINESE_COUNTS.index(match[1])]
            unit = _ENGLISH_UNITS[_CHINESE_UNITS.index(match[2])]
            yield match.start(), match.end(), (f"{count} {unit}s", f"{count}-{unit}")
    else:
        for match in _ENGLISH.finditer(text):
            count = _CHINESE_COUNTS[_ENGLISH_COUNTS.index(match[1].lower())]
            unit = _CHINESE_UNITS[_ENGLISH_UNITS.index(match[2].lower())]
            yield match.start(), match.end(), (count + unit,)
