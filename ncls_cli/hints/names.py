"""Hints for the names of people, places and organisations, from a bilingual list."""

from collections.abc import Iterator, Mapping
from functools import cache

from ncls_cli.hints.hint import Hint
from ncls_cli.hints.phrases import PhraseFinder
from ncls_cli.hints.tables import read_table
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.script import has_han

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
        text = text.replace("’", "'")  # as the list has it in People's Republic
        for start, end in self._finder.find(text):
            name = text[start:end]
            if not has_han(name) or _is_a_whole_name(text, start, end):
                yield Hint(start, end, self.translations[name], certain=False)


def _is_a_whole_name(text: str, start: int, end: int) -> bool:
    """Unlike the 中国 of 发展中国家, "developing country", and the 马克 of 马克尔."""
    name, before, after = text[start:end], text[max(0, start - 3) : start], text[end : end + 3]
    if before and _runs_on(name[0], before[-1], before[-2:]):
        return False
    if after and _runs_on(name[-1], after[0], after[:2]):
        return False
    if shipped_dictionary().stands_alone(name, before, after):
        return True
    # A compound that opens with a name still has it, as 南京大屠杀 has Nanjing.
    return any(word.startswith(name) for word in shipped_dictionary().cut(before + name + after))


def _runs_on(own: str, neighbour: str, word: str) -> bool:
    """The neighbour may belong to an ordinary word instead, as the 施 of 实施 does."""
    if not _TRANSCRIBING.issuperset(own + neighbour):
        return False
    is_ordinary = word in shipped_dictionary() and not shipped_dictionary().entry(word).is_name
    return not is_ordinary or _TRANSCRIBING.issuperset(word)


@cache
def listed_names(language: str) -> Names:
    """The package's names in "en" or "zh", each with its translation into the other."""
    return Names(read_table(f"names-{language}"))
