"""Hints that spell the names of Chinese people, places and firms in pinyin.

Chinese has no capitals, and most characters of a name are ordinary words too. So every span that
could be a name is scored by a logistic regression over its characters and its neighbours.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from ncls_cli.hints.hint import Hint, without_overlaps
from ncls_cli.hints.tables import read_table
from ncls_cli.text.dictionary import shipped_readings
from ncls_cli.text.script import HAN

_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁"
    "任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫阎段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃"
    "武戴莫孔向汤常温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯"
    "纪梅童凌毕单季裴霍涂成苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍华喻祁蒲房滕屈饶解牟艾尤阳时穆农司卓古吉缪"
    "简车项连芦麦褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂全佟应臧闵苟邬边卞姬师仇栾隋商刁沙荣巫寇桑郎甄"
    "丛仲虞敖巩明佘池查麻苑迟邝官封谈匡鞠惠荆乐冀郁胥南班储原栗燕楚鄢劳谌奚皮粟冼蔺楼盘满闻位厉伊仝区"
    "郜海阚花权强帅屠豆朴盖练廉禹井祖漆巴丰支卿国狄平计索宣晋相初门云容敬来扈晁芮都普阙浦戈伏鹿薄邸雍"
    "辜羊乌母裘亓修邰赫杭况那宿鲜印逯隆茹诸战慕危玉银亢嵇公哈湛宾戎勾茅利於呼居揭干但尉冶斯元束檀衣信"
    "展阴昝智幸奉植衡富尧闭由习洪赖萧"
)
_LONG_SURNAMES = ("欧阳", "司马", "诸葛", "上官", "司徒", "皇甫", "夏侯", "令狐", "慕容", "端木")
# These are read otherwise in a surname than in a word.
_SURNAME_READINGS = {
    **{"曾": "zeng", "单": "shan", "解": "xie", "仇": "qiu", "区": "ou", "查": "zha"},
    **{"朴": "piao", "翟": "zhai", "覃": "qin", "缪": "miao", "乐": "yue", "盖": "ge"},
}
# And these in any name.
_NAME_READINGS = {"长": "chang", "都": "du", "厦": "xia", "藏": "zang", "重": "chong", "曾": "zeng"}
_PERSON = re.compile(f"(?=({'|'.join(_LONG_SURNAMES)}|[{_SURNAMES}])([{HAN}]{{1,2}}))")
_KIND_OF_PLACE = re.compile(
    "[省市县区镇乡村州山河湖江岛港湾路街寺]|新区|集团|公司|股份|科技|银行|大学|汽车|证券|机场|社区"
)
_WITHHELD = re.compile("某某?")  # a report of a crime has this in place of the given name
_CHINESE_WORD = re.compile(f"[{HAN}]+")
_THRESHOLD = -2.2  # in log odds. The model can ignore a wrong hint, but cannot ask for one.


class Candidate(NamedTuple):
    start: int
    end: int
    surname: int  # its length, or 0 for a place or a firm


def pinyin_hints(text: str, weights: Mapping[str, float] | None = None) -> list[Hint]:
    """Of two spans that overlap, the likelier is taken."""
    weights = _shipped_weights() if weights is None else weights
    likely = []
    for candidate in candidates(text):
        score = sum([weights.get(feature, 0.0) for feature in features(text, candidate)])
        if score > _THRESHOLD:
            likely.append((score, candidate))
    likely.sort(reverse=True)
    hints = (_hint(text, each) for _, each in likely)
    return without_overlaps(hint for hint in hints if hint.translation.isascii())


def _hint(text: str, candidate: Candidate) -> Hint:
    start, end, surname = candidate
    spelling = romanize(text[start:end], surname)
    if surname and (withheld := _WITHHELD.match(text, start + surname)):
        return Hint(start, withheld.end(), spelling.split()[0], certain=False)
    return Hint(start, end, spelling, certain=False)


def candidates(text: str) -> Iterator[Candidate]:
    """A surname with one or two characters more, and two or three before a word such as 县."""
    for match in _PERSON.finditer(text):
        given = match.start(2)
        for end in range(given + 1, match.end(2) + 1):
            yield Candidate(match.start(), end, len(match[1]))
    for match in _KIND_OF_PLACE.finditer(text):
        end = match.start()
        for start in (end - 2, end - 3):
            if start >= 0 and _CHINESE_WORD.fullmatch(text, start, end):
                yield Candidate(start, end, 0)


def features(text: str, candidate: Candidate) -> list[str]:
    """Pairs of characters stand for words: one across an edge of the span tells against it."""
    start, end, surname = candidate
    name = text[start:end]
    before = text[max(0, start - 2) : start].rjust(2, "^")
    after = text[end : end + 2].ljust(2, "$")
    kind = "p" if surname else "l"
    return [
        f"{kind}{len(name)}",
        f"{kind}first {name[0]}",
        f"{kind}second {name[1]}",
        f"{kind}last {name[-1]}",
        f"{kind}before {before[1]}",
        f"{kind}before {before}",
        f"{kind}after {after[0]}",
        f"{kind}after {after}",
        f"{kind}{len(name)}after {after[0]}",
        f"{kind}opens {name[:2]}",
        f"{kind}closes {name[-2:]}",
        f"in {before[1]}{name[0]}",
        f"out {name[-1]}{after[0]}",
    ]


def romanize(name: str, surname: int) -> str:
    """As in a passport or on a map: Zeng Xiaoming, or Huai'an. `surname` is its length."""
    if not surname:
        return _as_one_word(name)
    family = _SURNAME_READINGS.get(name[:surname]) or _as_one_word(name[:surname])
    return f"{family.capitalize()} {_as_one_word(name[surname:])}"


def _as_one_word(characters: str) -> str:
    first, *rest = map(_reading, characters)
    word = first + "".join(f"'{each}" if each[0] in "aeo" else each for each in rest)
    return word.replace("v", "u").capitalize()  # the list has v for ü


def _reading(character: str) -> str:
    """A character that is too rare to be listed stays as it is."""
    return _NAME_READINGS.get(character) or shipped_readings().get(character, character).split()[0]


@cache
def _shipped_weights() -> dict[str, float]:
    return {feature: float(weight) for feature, weight in read_table("pinyin").items()}
