"""Hints for the names of people, places and organisations, from a bilingual list."""

from collections.abc import Iterator, Mapping
from functools import cache

from ncls_cli.hints.hint import Hint
from ncls_cli.hints.phrases import PhraseFinder
from ncls_cli.hints.tables import read_table

# These mostly stand for foreign sounds. Between two of them, a name is unlikely to end.
_TRANSCRIBING = frozenset(
    "阿埃艾奥巴贝比波伯博布茨达戴德迪蒂顿多厄恩尔菲费夫弗福盖戈格哈赫霍基吉加杰卡凯坎科克肯库拉莱兰朗"
    "勒雷里利莉林琳卢鲁伦罗洛玛迈麦曼梅蒙米莫默姆穆纳娜奈尼妮涅努诺帕佩皮普齐奇乔切萨塞桑瑟森沙什施斯"
    "丝索塔泰坦特提图托瓦娃威韦维温沃乌西希谢辛逊亚娅耶伊扎泽兹佐"
)


class Names:
    def __init__(self, translations: Mapping[str, str]) -> None:
        self.translations = translations
        self._finder = PhraseFinder(translations)

    def hints(self, text: str) -> Iterator[Hint]:
        for start, end in self._finder.find(text):
            if not (_inside_a_name(text, start) or _inside_a_name(text, end)):
                yield Hint(start, end, self.translations[text[start:end]], certain=False)


def _inside_a_name(text: str, place: int) -> bool:
    return 0 < place < len(text) and _TRANSCRIBING.issuperset(text[place - 1 : place + 1])


@cache
def listed_names(language: str) -> Names:
    """The package's names in "en" or "zh", each with its translation into the other."""
    return Names(read_table(f"names-{language}"))
