"""Countries, regions and cities, under all their names in English and Chinese."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ncls_cli.checking.alignment import Side, Word
from ncls_cli.checking.sounds import TRANSCRIBING
from ncls_cli.hints.phrases import PhraseFinder
from ncls_cli.text.script import has_han

# What may follow a name inside one Chinese word, as in 法国人 and 伦敦市.
_SUFFIXES = re.compile("[人市州省队语籍国军式城裔文区岛洲]|政府|大学|银行|时报|邮报|共和国|阿拉伯")
_MONEY = re.compile(r" ?\$| [Dd]ollar")
_HOMES_OF_ENGLISH_NEWS = ("United States", "United Kingdom")
_ACRONYM = re.compile(r"(?<![A-Za-z])[A-Z]{2,6}(?![a-z])")


@dataclass(eq=False)
class Place:
    names: list[str] = field(default_factory=list)  # every one, even those that may be other words
    parts: list["Place"] = field(default_factory=list)
    is_country: bool = False  # or a region that is larger


class Mention(NamedTuple):
    start: int
    end: int
    place: Place


class PlaceComparison(NamedTuple):
    written: list[Mention]  # all that the output has
    stated: list[Mention]  # all that the source has
    invented: list[Mention]
    lost: list[Mention]


def compare_places(output: Side, source: Side, is_translation: bool) -> PlaceComparison:
    written, stated = gazetteer().mentions(output), gazetteer().mentions(source)
    added = _unmatched(written, output, source, stated)
    lost = _unmatched(stated, source, output, written)
    # "Washington" may stand for 美国, and 美国 for "Washington".
    lost = [one for one in lost if not any(_are_related(one, each) for each in added)]
    invented = [each for each in added if not _is_implied(each.place, source, stated)]
    if not lost:
        invented = [
            each
            for each in invented
            if not _goes_unsaid(each.place, source, stated)
            and not _introduces_a_name(each, output, source, stated)
        ]
    if is_translation and lost and not invented:  # one that the source has may stand in its stead
        surplus = Counter(each.place for each in written)
        surplus.subtract(each.place for each in stated)
        suspects = [each for each in written if surplus[each.place] > 0]
        unrelated = [one for one in suspects if not any(_are_related(one, each) for each in lost)]
        invented = unrelated[-1:]
    return PlaceComparison(written, stated, invented, lost)


def _are_related(one: Mention, other: Mention) -> bool:
    return one.place in other.place.parts or other.place in one.place.parts


def _unmatched(own: list[Mention], side: Side, other: Side, theirs: list[Mention]) -> list[Mention]:
    named = {each.place for each in theirs}
    unsure = {each.place: each for each in own if each.place not in named}
    absent = {
        place
        for place, mention in unsure.items()
        if not any(_has_name(other, name) for name in place.names if len(name) > 1)
        and not _is_abbreviated(mention, side, other, theirs)
    }
    return [each for each in own if each.place in absent]


def _has_name(side: Side, name: str) -> bool:
    if name.isupper() and name.isascii():
        return name in side.text and bool(re.search(rf"(?<![A-Z]){name}(?![A-Z])", side.text))
    name = name.lower()
    if name not in side.folded:
        return False
    with_its_people = rf"(?<![a-z]){name}(?:s|ns?|ers?|m[ae]n)?(?![a-z])"
    return has_han(name) or bool(re.search(with_its_people, side.folded))


def _is_abbreviated(mention: Mention, side: Side, chinese: Side, theirs: list[Mention]) -> bool:
    """The 美 of 中美 or of 美股, but not that of 美丽, which the other text has a word for."""
    characters = {name for name in mention.place.names if len(name) == 1}
    shortened = (name[0] + ending for name in mention.place.names for ending in "方族")
    if any(each in chinese.folded for each in shortened):  # 马方 may be Malawi
        return True
    in_names = {place for each in theirs for place in range(each.start, each.end)}
    for word in chinese.words:
        if characters.isdisjoint(word.form) or word.start in in_names:
            continue
        if any(mention.start <= link.start < mention.end for link in word.links):
            return True
        if _is_among_places(word, chinese):
            return True
        is_spare = all(side.text[link.start].isupper() for link in word.links)
        if is_spare and word.is_content and len(word.form) < 3:
            return True
    return False


def _is_among_places(word: Word, side: Side) -> bool:
    """As the 中 of 中俄 and the 台 of 港澳台 are, and the 中 of 在会议中 is not."""
    abbreviations = gazetteer().abbreviations
    if len(word.form) > 1:
        return abbreviations.issuperset(word.form) and (len(word.form) > 2 or not word.links)
    around = side.folded[max(0, word.start - 1) : word.end + 1]
    return sum(character in abbreviations for character in around) > 1


def _is_implied(place: Place, source: Side, stated: list[Mention]) -> bool:
    """A translator may add the country to a city."""
    if any(each.place in place.parts or place in each.place.parts[:1] for each in stated):
        return True
    return any(
        _has_name(source, name) for part in place.parts for name in part.names if len(name) > 1
    )


def _introduces_a_name(mention: Mention, output: Side, source: Side, stated: list[Mention]) -> bool:
    """A Chinese translator says where a body is, as in 英国《卫报》 for "the Guardian"."""
    if source.is_chinese or not output.is_chinese:
        return False
    if stated and mention.place.names[0] not in _HOMES_OF_ENGLISH_NEWS:
        return False
    if output.text.startswith("《", mention.end):
        return True
    following = filter(None, map(output.word_at, range(mention.end, mention.end + 4)))
    links = (link for word in following for link in word.links)
    return any(link.place and source.text[link.start].isupper() for link in links)


def _goes_unsaid(place: Place, source: Side, stated: list[Mention]) -> bool:
    """Chinese news seldom says that it is of China, and English hides Paris in PSG."""
    if source.is_chinese:
        return place.names[0] == "China"
    named = {source.text[each.start : each.end] for each in stated}
    acronyms = set(_ACRONYM.findall(source.text)) - named
    return any(place.names[0][0] in acronym for acronym in acronyms)


def _is_in_a_longer_name(side: Side, start: int, end: int) -> bool:
    """As 西安 is in 米纳西安, and 科隆 in 科隆纳."""
    if not TRANSCRIBING.issuperset(side.folded[start:end]):
        return False
    for beside in (side.word_at(start - 1), side.word_at(end)):
        is_sound = beside and len(beside.form) < 3 and TRANSCRIBING.issuperset(beside.form)
        if beside and is_sound and not beside.links and beside.form not in gazetteer():
            return True
    return "·" in side.folded[max(0, start - 1) : end + 1]


class Gazetteer:
    def __init__(self, listing: str) -> None:
        self._places: dict[str, Place] = {}
        self.abbreviations: set[str] = set()
        whole = Place()
        for line in listing.splitlines():
            if line.startswith("#"):
                continue
            for names in line.split(";"):
                place = self._add(names.strip().split("/"))
                if line.startswith(" "):
                    whole.parts.append(place)
                else:
                    whole, place.is_country = place, True
        self._finder = PhraseFinder(self._places)

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def names_of(self, name: str) -> list[str]:
        """All those of the place that has this one, or none."""
        return self._places[name].names if name in self._places else []

    def _add(self, names: list[str]) -> Place:
        place = Place([name.removeprefix("~") for name in names])
        self.abbreviations.update(name for name in place.names if len(name) == 1)
        for name in names:
            if not name.startswith("~"):
                self._places[name] = place
                if name.endswith(("an", "i", "on", "ot", "it")):  # Germans, Iraqis and Scots
                    self._places[f"{name}s"] = place
        return place

    def mentions(self, side: Side) -> list[Mention]:
        """The places that a text surely names."""
        found = [
            Mention(start, end, self._places[side.text[start:end]])
            for start, end in self._finder.find(side.text)
            if side.text[start].isascii() and not _MONEY.match(side.text, end)
        ]
        starts, ends = {word.start for word in side.words}, {word.end for word in side.words}
        for start, end in self._finder.find(side.folded):
            if side.folded[start].isascii() or start not in starts:
                continue
            if side.folded.startswith("联合国家", start):  # "together with the state"
                continue
            if end - start == 2 and _is_in_a_longer_name(side, start, end):
                continue
            if end in ends or _SUFFIXES.match(side.folded, end) or end - start > 2:
                found.append(Mention(start, end, self._places[side.folded[start:end]]))
        return found


@cache
def gazetteer() -> Gazetteer:
    return Gazetteer((Path(__file__).parent / "places.txt").read_text(encoding="utf-8"))
