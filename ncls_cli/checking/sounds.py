"""Whether Chinese characters spell a name: in pinyin, or by imitating its sound."""

import re
from functools import cache, lru_cache

from ncls_cli.text.dictionary import shipped_readings
from ncls_cli.text.normalization import without_accents

# The letters of a foreign name that each initial of pinyin may imitate.
_IMITATES = {
    **{"b": "bpv", "p": "pb", "m": "m", "f": "fvp", "d": "dt", "t": "td", "n": "n", "l": "lr"},
    **{"g": "gkcq", "k": "kcgq", "h": "hjkgfw", "j": "jgkcqz", "q": "cqkjtzg", "x": "sxhcz"},
    **{"zh": "jzgc", "ch": "cjt", "sh": "sxc", "r": "rjg", "z": "zsjdc", "c": "czts", "s": "sczxt"},
    **{"w": "wvu", "y": "yj", "er": "lr"},
}
# The characters that Chinese writes foreign sounds with.
TRANSCRIBING = frozenset(
    "阿埃艾爱安昂奥澳巴拜班邦保鲍贝本比彼毕宾波伯博勃布采查察达大戴丹道德登迪蒂第丁东杜敦顿多厄恩尔法凡"
    "范菲斐费芬丰佛夫弗福芙富盖甘冈戈哥格根贡古瓜圭果哈海罕汉豪赫黑亨洪侯胡华怀霍基吉季济加贾杰捷金津喀"
    "卡凯坎康考柯科克肯孔库夸奎魁昆拉腊莱赖兰朗劳勒雷蕾黎里丽利莉连廉列林琳留隆卢鲁路伦罗洛马玛迈麦曼芒"
    "毛梅门蒙孟米密缅明摩莫墨默姆穆拿纳娜奈南瑙内嫩尼妮涅宁纽农努诺欧帕派潘庞培佩彭蓬皮珀泼蒲浦普齐奇恰"
    "钱乔切钦琴琼丘让热茹瑞若撒萨塞赛桑瑟森沙莎尚绍舍申圣施什士舒斯丝松苏绥孙索所塔泰坦汤唐陶特提廷通图"
    "土托陀瓦万旺威韦维薇卫温文翁沃乌伍武西希锡夏肖谢辛欣休修叙逊雅亚延扬耶叶伊依易因英尤约赞泽曾扎詹"
    "朱兹祖佐·"
)
_INITIAL = re.compile("er|[zcs]h|[^aeiouv]")
_SPELLINGS = (("ph", "f"), ("ck", "k"), ("x", "ks"), ("gh", "h"), ("ng", "n"), ("sch", "s"))
_OFTEN_SILENT = "hrwy"
_SLIGHT = 0.3  # the cost of leaving out a sound that is often left out. Any other costs 1.
_MOST_COST = 0.25  # for each consonant of the name
_LONGEST_NAME = 24


@lru_cache(maxsize=4096)
def _syllables(character: str) -> list[str]:
    listed = shipped_readings().get(character, "").split()
    return [
        syllable.replace("v", spelling)
        for syllable in listed
        for spelling in ("u", "v", "yu")[: 3 if "v" in syllable else 1]
    ]


@cache
def _pinyin_word() -> re.Pattern[str]:
    syllables = {each.split()[0].replace("v", "u") for each in shipped_readings().values()}
    spoken = sorted(each for each in syllables if re.search("[aeiou]", each) and each.isascii())
    return re.compile(f"(?:{'|'.join(spoken)}){{1,3}}")


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", without_accents(name.lower()).removesuffix("'s"))[:_LONGEST_NAME]


def looks_like_pinyin(name: str) -> bool:
    return bool(_pinyin_word().fullmatch(_letters(name)))


def spells_in_pinyin(chinese: str, name: str) -> bool:
    """Whether some characters of the text, one after another, are read as the name."""
    letters = _letters(name)
    reached: set[int] = set()  # how many letters the characters so far may have spelled
    for character in chinese:
        reached = {
            place + len(syllable)
            for place in (0, *reached)
            for syllable in _syllables(character)
            if letters.startswith(syllable, place)
        }
        if len(letters) in reached:
            return True
    return False


def sounds_like(chinese: str, name: str) -> bool:
    """Whether some characters of the text have the name's consonants, as 奥巴马 has Obama's."""
    consonants = _consonants(name)
    if not consonants:
        return False
    skipped = [_SLIGHT if letter in _OFTEN_SILENT else 1.0 for letter in consonants]
    # An edit distance, in which the name may begin and end at any character.
    costs = [0.0]
    for cost in skipped:
        costs.append(costs[-1] + cost)
    for imitated, extra in (sound for character in chinese for sound in _sounds(character)):
        previous, costs = costs, [0.0]
        for place, letter in enumerate(consonants):
            replaced = previous[place] + (0 if letter in imitated else 1)
            costs.append(min(replaced, previous[place + 1] + extra, costs[-1] + skipped[place]))
        if costs[-1] <= _MOST_COST * len(consonants):
            return True
    return False


def _consonants(name: str) -> str:
    letters = _letters(name)
    for spelling, sound in _SPELLINGS:
        letters = letters.replace(spelling, sound)
    return re.sub("[aeiou]", "", re.sub(r"(.)\1", r"\1", letters))


@lru_cache(maxsize=4096)
def _sounds(character: str) -> list[tuple[str, float]]:
    """The letters that each of its consonants may stand for, and the cost if it stands for none."""
    syllables = _syllables(character)[:2]
    if not syllables:
        return [("", 2.0)]
    initials = [match[0] for each in syllables if (match := _INITIAL.match(each))]
    sounds = []
    if initials:
        imitated = "".join(_IMITATES.get(initial, "") for initial in initials)
        sounds.append((imitated, _SLIGHT if initials[0] in ("w", "y", "er") else 1.0))
    if syllables[0].endswith(("n", "ng")):
        sounds.append(("nm", _SLIGHT))
    return sounds
