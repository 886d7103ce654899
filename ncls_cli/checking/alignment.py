"""The words of two texts, and which of them translate each other by the dictionary."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from ncls_cli.text.dictionary import Dictionary, Entry
from ncls_cli.text.glossary import fold
from ncls_cli.text.normalization import without_accents
from ncls_cli.text.script import HAN

_STEM_LETTERS = 7
_MOST_LINKS = 12  # of one word, to the places where another stands

_TOKEN = re.compile(
    rf"(?P<han>[{HAN}]+)|(?P<word>(?:[a-z]\.){{2,}}|[a-zß-ɏ]+(?:'[a-z]+)?|\d+(?:[.,:]\d+)*)"
    r"|(?P<pause>[,;:!?，；：。！？—\n]|\.(?![a-z\d])| [-–] )"
)
_ENDING = re.compile(r"(?<=...)(?:ing|ed|ly|(?<![su])s)$")
_WEAK_END = re.compile(r"(?<=...)(?:[eiy]+|(?<=([b-df-hj-np-tv-z]))\1)$")
FUNCTION_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a an the of to in on at by for with from as and or but that this these those it its is
        are was were be been being am has have had do does did will would shall should can could
        there which who whom whose so than then also into up out i you he she we they me him her
        them my your his our their s
        的 了 在 是 和 与 及 也 都 就 而 着 之 其 这 那 个 将 把 被 对 为 以 于 从 到 有 会 地 得
        中 上 我 你 他 她 它 们 我们 你们 他们 她们 它们 一个 这个 这些 所 等 并 或 吗 呢 啊 吧""",
    )
)


@dataclass(slots=True, eq=False)
class Word:
    start: int
    end: int
    form: str  # in lower case, or in Simplified characters
    key: str  # what the dictionary lists it under
    place: int  # among the words of its text
    clause: int
    entry: Entry
    is_chinese: bool
    links: list["Word"] = field(default_factory=list)  # in the other text

    @property
    def is_content(self) -> bool:
        return self.form not in FUNCTION_WORDS


@dataclass
class Side:
    """One of two texts that are compared."""

    text: str
    folded: str  # of the same length
    words: list[Word]
    is_chinese: bool
    dictionary: Dictionary

    @property
    def content_words(self) -> list[Word]:
        return [word for word in self.words if word.is_content]

    def quote(self, first: Word, last: Word | None = None) -> str:
        return self.text[first.start : (last or first).end]

    def word_at(self, place: int) -> Word | None:
        """The word that holds this character."""
        following = bisect_right(self.words, place, key=lambda word: word.start)
        if following and place < self.words[following - 1].end:
            return self.words[following - 1]
        return None


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """What the forms of a lower-case English word share. Irregular ones are listed apart."""
    if word[0].isdigit():
        return word.replace(",", "")
    word = without_accents(word).partition("'")[0].replace(".", "")
    return _WEAK_END.sub("", _ENDING.sub("", word))[:_STEM_LETTERS]


def read_side(text: str, dictionary: Dictionary) -> Side:
    folded, clause = fold(text), 0
    words: list[Word] = []
    for token in _TOKEN.finditer(folded):
        if token["pause"]:
            clause += 1
        elif token["word"]:
            key = stem(token[0])
            entry = dictionary.entry(key)
            words.append(Word(*token.span(), token[0], key, len(words), clause, entry, False))
        else:
            start = token.start()
            for form in dictionary.cut(token[0]):
                end, entry = start + len(form), dictionary.entry(form)
                words.append(Word(start, end, form, form, len(words), clause, entry, True))
                start = end
    is_chinese = 3 * sum(word.is_chinese for word in words) > len(words)
    return Side(text, folded, words, is_chinese, dictionary)


def align(one: str, other: str, dictionary: Dictionary) -> tuple[Side, Side]:
    """Read two texts, and link the content words that are the same or translate each other."""
    first, second = read_side(one, dictionary), read_side(other, dictionary)
    ours, theirs = _by_key(first), _by_key(second)
    matches = {(key, key) for key in ours.keys() & theirs.keys()}
    matches.update(_translations(ours, theirs, dictionary))
    matches.update((own, key) for key, own in _translations(theirs, ours, dictionary))
    stretch = len(second.words) / max(1, len(first.words))
    for own, key in sorted(matches):
        _link(ours[own], theirs[key], stretch)
        _link(theirs[key], ours[own], 1 / stretch)
    return first, second


def _by_key(side: Side) -> dict[str, list[Word]]:
    words = defaultdict(list)
    for word in side.words:
        if word.is_content:
            words[word.key].append(word)
    return words


def _translations(
    ours: dict[str, list[Word]], theirs: dict[str, list[Word]], dictionary: Dictionary
) -> Iterator[tuple[str, str]]:
    for key, (word, *_) in ours.items():
        if word.is_chinese:
            yield from ((key, each) for each in _stems_of(word, dictionary) if each in theirs)


def _link(words: list[Word], partners: list[Word], stretch: float) -> None:
    """In a long text, only with those at about the same point, or the links would be too many."""
    for word in words:
        start = 0
        if len(partners) > _MOST_LINKS:
            middle = bisect_left(partners, word.place * stretch, key=lambda each: each.place)
            start = min(max(0, middle - _MOST_LINKS // 2), len(partners) - _MOST_LINKS)
        word.links += partners[start : start + _MOST_LINKS]


def _stems_of(word: Word, dictionary: Dictionary) -> set[str]:
    """A compound such as 汽车站 may be translated by its parts. A name may not."""
    stems = set(word.entry.stems)
    if len(word.form) > 2 and not word.entry.is_name:
        for start in range(len(word.form) - 1):
            stems.update(dictionary.entry(word.form[start : start + 2]).stems)
    return stems
