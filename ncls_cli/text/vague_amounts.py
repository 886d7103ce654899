"""Amounts that give only an order of magnitude, such as "tens of thousands" and 数万.

The two languages group digits differently, so a word-for-word translation is often ten times off.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from ncls_cli.text.numerals import find_numerals

# By the power of ten, from 1.
_ENGLISH = (
    *("dozens", "hundreds", "thousands", "tens of thousands", "hundreds of thousands"),
    *("millions", "tens of millions", "hundreds of millions"),
    *("billions", "tens of billions", "hundreds of billions", "trillions"),
)
_CHINESE = ("十", "百", "千", "万", "十万", "百万", "千万", "亿", "十亿", "百亿", "千亿", "万亿")
_TRADITIONAL = str.maketrans("萬億數幾計", "万亿数几计")

_IN_ENGLISH = re.compile(
    rf"(?ai)\b(?:{'|'.join(sorted(_ENGLISH, key=len, reverse=True))})\b".replace(" ", "[ -]")
)
_SCALE = "|".join(sorted(_CHINESE, key=len, reverse=True))
_NUMERAL = r"\d一二两三四五六七八九十百千万亿"
_IN_CHINESE = re.compile(
    rf"数以(?P<counted>{_SCALE})计"
    # 人数 and 指数 are words of their own, and 十几万 is a hundred thousand and some.
    rf"|(?:(?<![人指参多少总次分岁常系基函倍偶奇计天件户点])数|(?<![{_NUMERAL}])几)"
    rf"(?P<several>{_SCALE})(?![{_NUMERAL}]|分(?!钟)|[足姓度货科])"
    # 上 ends many words, so it counts only before a thing that is counted.
    rf"|(?<![以加晚早网路马身线台场史际本事实会面算花搭赶碰遇登千百])上(?P<over>(?!十){_SCALE})"
    r"(?=[人名位个家件次条吨辆架艘座种户份张台只亩元]|[美欧日港]元|英镑)"
)
_YEARS = re.compile("年| of years")  # which may become decades or centuries


class VagueAmount(NamedTuple):
    start: int
    end: int
    power: int  # of ten: 4 for "tens of thousands"


def find_vague_amounts(text: str) -> Iterator[VagueAmount]:
    """Those in English, and then those in Chinese."""
    powers = [
        (match, _ENGLISH.index(match[0].lower().replace("-", " ")) + 1)
        for match in _IN_ENGLISH.finditer(text)
    ]
    for match in _IN_CHINESE.finditer(text.translate(_TRADITIONAL)):
        scale = match["counted"] or match["several"] or match["over"]
        powers.append((match, _CHINESE.index(scale) + 1))
    for match, power in powers:
        if power > 2 or not _YEARS.match(text, match.end()):
            yield VagueAmount(*match.span(), power)


def magnitudes(text: str) -> set[int]:
    """The powers of ten of all its amounts, so 4 for "tens of thousands" and for 35,000."""
    powers = set()
    for start, end, power in find_vague_amounts(text):
        powers.add(power)
        text = text[:start] + " " * (end - start) + text[end:]
    values = (numeral.value for numeral in find_numerals(text))
    return powers | {int(math.log10(value)) for value in values if 1 <= value < math.inf}


def vague_amount_names(power: int, language: str) -> tuple[str, ...]:
    """The usual one first."""
    if language == "zh":
        return f"数{_CHINESE[power - 1]}", f"几{_CHINESE[power - 1]}"
    return _ENGLISH[power - 1], _ENGLISH[power - 1].capitalize()
