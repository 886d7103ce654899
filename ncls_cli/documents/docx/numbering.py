"""The numbers that Word puts before list items and headings, which are not in their text."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from ncls_cli.documents.docx.package import value_of

_LEVELS = 9
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_SEQUENCES = {
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "chineseLegalSimplified": "壹贰叁肆伍陆柒捌玖拾",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
}
_CHINESE_DIGITS = "零一二三四五六七八九"


class Numbering:
    """Counts the items of each list, so `label` is called once for each, in order."""

    def __init__(self, part: Element) -> None:
        self._lists = {each.get("numId"): each for each in part.findall("num")}
        self._designs = {each.get("abstractNumId"): each for each in part.findall("abstractNum")}
        self._by_style = {value_of(each, "styleLink"): each for each in self._designs.values()}
        # Lists of one design count on from each other, unless one says where it starts.
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)
        self._started: set[tuple[str, int]] = set()

    def label(self, list_id: str, depth: int) -> str:
        """The next item's number, such as "2.1" or "（三）". A bullet has none."""
        own = self._lists.get(list_id)
        design = self._designs.get(value_of(own, "abstractNumId"))
        if own is None or design is None or not 0 <= depth < _LEVELS:
            return ""
        if style := value_of(design, "numStyleLink"):
            design = self._by_style.get(style, design)

        def level(depth: int) -> Element | None:
            changed = own.find(f"lvlOverride[@ilvl='{depth}']/lvl")
            return design.find(f"lvl[@ilvl='{depth}']") if changed is None else changed

        def start(depth: int) -> int:
            return int(value_of(level(depth), "start", "1"))

        counts = self._counts[design]
        restart = value_of(own, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._started:
            counts[depth] = int(restart)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else start(depth)
        self._started.add((list_id, depth))
        for other in range(_LEVELS):
            if other < depth:
                counts.setdefault(other, start(other))
            elif other > depth:
                counts.pop(other, None)
        current = level(depth)
        if current is None or value_of(current, "numFmt") == "bullet":
            return ""

        def number(mark: re.Match[str]) -> str:
            other = int(mark[1]) - 1
            form = value_of(level(other), "numFmt") if current.find("isLgl") is None else "decimal"
            return _formatted(counts.get(other, 1), form)

        return re.sub(r"%([1-9])", number, value_of(current, "lvlText"))


def _formatted(number: int, form: str) -> str:
    if form == "none":
        return ""
    if form == "decimalZero":
        return f"{number:02}"
    if 0 < number <= len(_SEQUENCES.get(form, "")):
        return _SEQUENCES[form][number - 1]
    if form.endswith(("Letter", "Roman")) and 0 < number < 4000:
        repeats, place = divmod(number - 1, 26)
        text = _roman(number) if form.endswith("Roman") else chr(ord("a") + place) * (repeats + 1)
        return text.upper() if form.startswith("upper") else text
    if "Counting" in form and 0 < number < 100:
        tens, ones = divmod(number, 10)
        text = f"{_CHINESE_DIGITS[tens]}十{_CHINESE_DIGITS[ones]}"
        return text.removeprefix("零十").replace("一十", "十").removesuffix("零")
    return str(number)


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        count, number = divmod(number, value)
        text += letters * count
    return text
