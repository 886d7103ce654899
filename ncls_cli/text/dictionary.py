"""The bilingual dictionary that comes in the package. recipes/checking builds it."""

import gzip
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent / "data"
LONGEST_WORD = 7  # in Chinese characters
_UNLISTED_COST = 17
_TERM_COST = 11  # a word that a user has listed is at least this likely
_LOOSE_COMPOUND = 7  # the most that a compound saves over its parts, if it is only their sum


class Entry(NamedTuple):
    """What translators do with a Chinese word, or with an English stem."""

    cost: float = 0.0  # of a Chinese word: minus the logarithm of its frequency
    reliability: float = 0.0  # how often a translation has a word that the dictionary links to it
    negativity: float = 0.0  # how often a translation has a negation that nothing else explains
    is_name: bool = False
    stems: tuple[str, ...] = ()  # of a Chinese word's translations

    def as_row(self) -> str:
        shares = round(100 * self.reliability), round(100 * self.negativity)
        numbers = round(self.cost), *shares, int(self.is_name)
        return " ".join([*map(str, numbers), *sorted(self.stems)])


_UNLISTED = Entry()


class Dictionary:
    """The listing has a paragraph for each first character, and a line for each word.

    A paragraph is parsed only when a text calls for it, which keeps the start quick.
    """

    def __init__(self, listing: bytes) -> None:
        paragraphs = listing.split(b"\n\n")
        self._paragraphs = {each[:4].decode(errors="ignore")[0]: each for each in paragraphs}
        self._rows: dict[str, dict[str, str]] = {}
        self.entry = lru_cache(maxsize=8192)(self._parse)
        self.cut = lru_cache(maxsize=256)(self._cut)  # several kinds of hint read the same text

    def __contains__(self, word: str) -> bool:
        return word in self._starting_with(word[:1])

    def __iter__(self) -> Iterator[str]:
        return (word for first in self._paragraphs for word in self._starting_with(first))

    def _starting_with(self, character: str) -> dict[str, str]:
        if character not in self._rows:
            self._rows[character] = _as_rows(self._paragraphs.get(character, b""))
        return self._rows[character]

    def _parse(self, word: str) -> Entry:
        if word not in self:
            return _UNLISTED
        cost, reliability, negativity, is_name, *stems = self._rows[word[0]][word].split()
        shares = int(reliability) / 100, int(negativity) / 100
        return Entry(int(cost), *shares, is_name == "1", tuple(stems))

    def cost(self, word: str) -> float:
        return self.entry(word).cost or _UNLISTED_COST

    def _cut(self, run: str) -> tuple[str, ...]:
        """Cut Chinese into its likeliest words, as jieba does, but without a second of loading."""
        _, ends = self._likeliest_words(run)
        words, start = [], 0
        while start < len(run):
            words.append(run[start : ends[start]])
            start = ends[start]
        return tuple(words)

    def stands_alone(self, word: str, before: str, after: str) -> bool:
        """Whether it is a word between these characters, unlike the 元 of 美元.

        Part of a loose compound counts, such as the 苹果 of 苹果公司.
        """
        own = min(self.entry(word).cost or _TERM_COST, _TERM_COST)
        apart = self._likeliest_words(before)[0] + own + self._likeliest_words(after)[0]
        together, _ = self._likeliest_words(before + word + after)
        return apart - together <= (_LOOSE_COMPOUND if len(word) > 1 else 0)

    def _likeliest_words(self, run: str) -> tuple[int, list[int]]:
        """Their cost, and for each character the end of the word that would begin with it."""
        size = len(run)
        costs, ends = [0] * (size + 1), list(range(1, size + 1))
        for start in reversed(range(size)):
            costs[start] = _UNLISTED_COST + costs[start + 1]
            rows = self._starting_with(run[start])
            for end in range(start + 1, min(size, start + LONGEST_WORD) + 1):
                if row := rows.get(run[start:end]):
                    cost = int(row[:2]) + costs[end]
                    if cost <= costs[start]:
                        costs[start], ends[start] = cost, end
        return costs[0], ends


def as_listing(entries: Mapping[str, Entry]) -> bytes:
    paragraphs = groupby(sorted(entries), key=lambda word: word[0])
    return "\n\n".join(
        "\n".join(f"{word}\t{entries[word].as_row()}" for word in words) for _, words in paragraphs
    ).encode()


def _as_rows(lines: bytes) -> dict[str, str]:
    return dict(line.split("\t") for line in lines.decode().splitlines())


def _read(name: str) -> bytes:
    """gzip unpacks five times as fast as xz, and every `summarize` waits for this."""
    return gzip.decompress((FOLDER / f"{name}.tsv.gz").read_bytes())


@cache
def shipped_dictionary() -> Dictionary:
    return Dictionary(_read("words"))


@cache
def shipped_readings() -> dict[str, str]:
    """Each character's syllables in pinyin, the commonest first."""
    return _as_rows(_read("readings"))
