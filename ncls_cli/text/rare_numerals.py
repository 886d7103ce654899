"""The numerals of cheques and contracts, such as 伍万, and the short tens, such as 廿."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ncls_cli.text.numerals import Numeral, find_numerals

# Several are also ordinary words, such as the 陆 of 大陆, so a run must show that it is a number.
_DIGITS = "壹贰貳叁參叄肆伍陆陸柒捌玖"
_RUN = f"[{_DIGITS}零拾佰仟万萬亿億]{{0,24}}"
_FINANCIAL = re.compile(
    rf"(?:[{_DIGITS}][拾佰仟]|[壹贰貳叁叄柒捌玖][万萬亿億]|(?<![大登着内队收])[肆伍陆陸][万萬亿億]){_RUN}"
    rf"|(?:(?<![大登着内队收])[{_DIGITS}]|(?<!收)拾){_RUN}(?=[美欧港日]?[元圆圓](?![素件旦首]))"
)
_AS_ORDINARY = str.maketrans(f"{_DIGITS}拾佰仟", "一二二三三三四五六六七八九十百千")
_CENTS = re.compile(rf"[元圆圓]零?(?:([{_DIGITS}])角)?(?:([{_DIGITS}])分)?")
_WIDE_POINT = re.compile(r"(?<=\d)．(?=\d)")
_SHORT_TENS = {"廿": "二十", "卅": "三十", "卌": "四十"}
_SHORT_TEN = re.compile("[廿卅卌]")


def in_ordinary_numerals(text: str) -> str:
    """With 五万 for 伍万 and 3.5 for 3．5, and every character in its place."""
    text = _WIDE_POINT.sub(".", text)
    return _FINANCIAL.sub(lambda run: run[0].translate(_AS_ORDINARY), text)


def find_all_numerals(text: str) -> Iterator[Numeral]:
    """What `find_numerals` finds, and the rare ones too."""
    if text.isascii():
        yield from find_numerals(text)
        return
    for numeral in _with_short_tens(in_ordinary_numerals(text)):
        yield _with_cents(numeral, text)


def _with_short_tens(text: str) -> Iterator[Numeral]:
    if not _SHORT_TEN.search(text):
        yield from find_numerals(text)
        return
    spelled = [_SHORT_TENS.get(character, character) for character in text]
    places = [place for place, characters in enumerate(spelled) for _ in characters]
    for numeral in find_numerals("".join(spelled)):
        yield replace(numeral, start=places[numeral.start], end=places[numeral.end - 1] + 1)


def _with_cents(numeral: Numeral, text: str) -> Numeral:
    """伍元陆角 is 5.60. The span stays that of the yuan, so the sum is another reading."""
    cents = _CENTS.match(text, numeral.end)
    if not cents or not any(cents.groups()):
        return numeral
    digits = "".join(digit or "零" for digit in cents.groups()).translate(_AS_ORDINARY)
    fraction = next(find_numerals(f"零点{digits}")).value
    return replace(numeral, others=(*numeral.others, round(numeral.value + fraction, 2)))
