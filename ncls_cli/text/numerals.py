"""Finding the numbers of an English or a Chinese text, in digits or in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
CARDINALS = {word: value for value, word in enumerate(_ONES.split())}
CARDINALS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split())}
ORDINALS |= {f"{word[:-1]}ieth": 10 * value for value, word in enumerate(_TENS.split(), 2)}
SCALES = {
    **{"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7},
    **{"billion": 1e9, "trillion": 1e12},
}
_SHORT_SCALES = {
    "k": 1e3,
    "m": 1e6,
    "mn": 1e6,
    "mln": 1e6,
    "b": 1e9,
    "bn": 1e9,
    "bln": 1e9,
    "tn": 1e12,
}
_HAN_DIGITS = dict(zip("零一二三四五六七八九〇两兩", [*range(10), 0, 2, 2], strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1e3, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}

_FIGURE = r"\d{1,3}(?:[,，] ?\d{3}(?!\d)){1,6}(?:\.\d{1,12})?|\d{1,30}(?:\.\d{1,12}(?!\.?\d))?"
_WORD = "|".join(sorted([*CARDINALS, *ORDINALS, *SCALES], key=len, reverse=True))
_HAN_DIGIT, _HAN_SCALE = f"[{''.join(_HAN_DIGITS)}]", f"[{''.join(_HAN_SCALES)}]"
_AFTER_FIGURE = rf" ?[多余]?{_HAN_SCALE}{{1,3}}(?![克米瓦卡帕伏分])"
_NUMERAL = re.compile(
    rf"(?P<figure>{_FIGURE})(?:(?P<han>{_AFTER_FIGURE}(?:(?:{_FIGURE}){_AFTER_FIGURE}){{0,3}}"
    r"(?:\d{1,4}(?![\d.%年月]))?)"
    rf"|(?P<scales>(?:[ -]?(?:{'|'.join(SCALES)})s?\b){{1,2}})"
    rf"| ?(?P<short>{'|'.join(_SHORT_SCALES)})\b)?"
    rf"|\b(?P<words>(?:{_WORD})(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )"
    rf"(?:{_WORD})\b){{0,9}})s?\b"
    rf"|(?P<chinese>(?:{_HAN_DIGIT}|{_HAN_SCALE}|[多余](?<={_HAN_SCALE}.)(?=[万萬亿億])){{1,24}}"
    rf"(?:[点點]{_HAN_DIGIT}{{1,6}}(?![十刻分]){_HAN_SCALE}{{0,2}})?)",
    re.IGNORECASE,
)
_HAN_PART = re.compile(r"[\d.,]+|.")


@dataclass
class Numeral:
    start: int
    end: int
    value: float
    scale: float = 1  # the word that multiplies it, as in 7 billion
    in_words: bool = False
    others: tuple[float, ...] = ()  # what else it may mean


def find_numerals(text: str) -> Iterator[Numeral]:
    for match in _NUMERAL.finditer(text):
        if match["figure"]:
            yield _from_figure(match)
        elif match["words"]:
            yield from _from_english(match)
        else:
            yield _from_chinese(match)


def _from_figure(match: re.Match[str]) -> Numeral:
    figure = match["figure"]
    value, scale, others = float(re.sub("[,， ]", "", figure)), 1.0, list[float]()
    if match["han"]:
        total = _chinese_value(figure + match["han"])
        return Numeral(
            *match.span(),
            total,
            _chinese_value(match["han"].strip(" 多余")[:2].rstrip("0123456789")),
        )
    for word in re.findall("[a-z]+", (match["scales"] or "").lower()):
        scale *= SCALES[word.removesuffix("s")]
    if match["short"]:  # 5m may be metres, and 4K a screen
        scale, others = _SHORT_SCALES[match["short"].lower()], [value]
    if "，" in figure or " " in figure:  # it may be a list
        others += map(float, re.findall(r"[\d.]+", figure))
    if scale == 1 and re.fullmatch(r"\d{1,3}\.\d{3}", figure):  # much of Europe groups so
        others.append(value * 1000)
    return Numeral(*match.span(), value * scale, scale, False, tuple(others))


def _from_english(match: re.Match[str]) -> Iterator[Numeral]:
    """A run of words may be several numbers, as "two three-day strikes" has."""
    start, total, group, room, scale = match.start(), 0.0, 0.0, 1e99, 1.0
    for word in re.finditer(r"(?!and)\b\w+", match["words"].lower()):
        if word[0] in SCALES:
            scale = SCALES[word[0]]
            if scale < 1000:
                group = (group or 1) * scale
            elif total and total < scale:
                total, group = (total + group) * scale, 0
            else:
                total, group = total + (group or 1) * scale, 0
            room = scale
            continue
        value = CARDINALS.get(word[0], ORDINALS.get(word[0], 0))
        if value >= room:
            yield Numeral(start, match.start() + word.start() - 1, total + group, scale, True)
            start, total, group = match.start() + word.start(), 0, 0
        group, scale, room = group + value, 1, 10 if value >= 20 else 0
    yield Numeral(start, match.end(), total + group, scale, True)


def _from_chinese(match: re.Match[str]) -> Numeral:
    whole, _, decimals = match[0].replace("點", "点").partition("点")
    digits = [_HAN_DIGITS[each] for each in whole if each in _HAN_DIGITS]
    scale = _chinese_value(ending[0]) if (ending := re.search(f"{_HAN_SCALE}+$", match[0])) else 1
    if len(digits) == len(whole) > 1:  # 二〇一九 is a year, and 三四 is three or four
        value, others = float("".join(map(str, digits))), list(map(float, digits))
    else:
        value, others = _chinese_value(whole), []
        if len(whole) > 2 and whole[0] in _HAN_DIGITS and whole[1] in _HAN_DIGITS:  # 两三百
            others = [_chinese_value(whole[0] + whole[2:])]
        elif len(whole) > 2 and whole[-1] in _HAN_DIGITS and whole[-2] in _HAN_DIGITS:  # 十三五
            others = [_chinese_value(whole[:-1]), digits[-1]]
    if decimals:
        fraction = "".join(str(_HAN_DIGITS[each]) for each in decimals if each in _HAN_DIGITS)
        value, others = (value + float(f"0.{fraction}")) * scale, [value]
    return Numeral(*match.span(), value, scale if scale > 10 else 1, True, tuple(others))


def _chinese_value(numeral: str) -> float:
    """Of characters, digits or both: 三万五, 1亿2000万, 3.5万亿."""
    total = section = digit = 0.0
    last_scale = 1.0
    for part in _HAN_PART.findall(re.sub("[，多余 ]", "", numeral)):
        if part not in _HAN_SCALES:
            digit = _HAN_DIGITS[part] if part in _HAN_DIGITS else _figure(part)
            last_scale = last_scale if digit else 1
        elif (last_scale := _HAN_SCALES[part]) < 1e4:
            section, digit = section + (digit or 1) * last_scale, 0
        elif total < last_scale:
            total, section, digit = (total + section + digit or 1) * last_scale, 0, 0
        else:
            total, section, digit = total + (section + digit) * last_scale, 0, 0
    # A last digit after a scale is of the next place down: 三万五 is 35,000.
    return total + section + digit * (max(1, last_scale / 10) if digit < 10 else 1)


def _figure(digits: str) -> float:
    try:
        return float(digits.replace(",", ""))
    except ValueError:
        return 0.0
