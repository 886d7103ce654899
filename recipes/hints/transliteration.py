"""Which letters each Chinese character stands for in a foreign name."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ncls_cli.checking.sounds import TRANSCRIBING, sounds_like, spells_in_pinyin
from ncls_cli.hints.spelling import EDGE, sounded
from ncls_cli.hints.transliteration import place_in_name
from ncls_cli.text.dictionary import shipped_readings
from ncls_cli.text.normalization import without_accents

Link = tuple[str, str]  # a character and its letters
Weights = dict[str, float]

# These are in a name for their meaning, and its English leaves them out or translates them.
_KINDS = tuple("山州都城地峰")
_MEANINGFUL = frozenset("河人岛语市县郡省区湖湾港族酒舞的名称铁半所司")
_MOST_LETTERS = 5  # for one character
_ROUNDS = 6
_LEAST_NAMES = 4  # that have a character, for it to be listed
_LEAST_SHARE = 3e-4  # of a syllable, among those of its character
_CONSONANTS = re.compile("[^aeiou]*")
_PINYIN_INITIAL = re.compile("[zcs]h|[^aeiouv]?")
# In links: what a character borrows from those that sound alike, and a syllable from its parts.
_ALIKE_WEIGHT, _PARTS_WEIGHT = 4, 8


def transliterations(names: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Of names in English and Chinese, the single words that Chinese writes by their sound."""
    found = []
    for en, zh in dict.fromkeys(names):
        letters = without_accents(en.lower())
        if not (en.istitle() and letters.isascii() and letters.isalpha()) or "·" in zh:
            continue
        if zh.endswith(_KINDS) or not _MEANINGFUL.isdisjoint(zh):
            continue
        is_sounded = sum(each not in TRANSCRIBING for each in zh) <= len(zh) // 3
        if is_sounded and sounds_like(zh, en) and not spells_in_pinyin(zh, en):
            found.append((letters, zh))
    return found


def syllable_table(names: list[tuple[str, str]]) -> dict[str, str]:
    """Each row has a character's `place_costs`, and then its syllables."""
    readings = _smoothed(_aligned([(sounded(letters), name) for letters, name in names]))
    of_character = Counter(character for _, name in names for character in name)
    of_letters: Weights = defaultdict(float)
    for character, shares in readings.items():
        for letters, share in shares.items():
            of_letters[letters] += share * of_character[character]
    placed = Counter((c, place_in_name(i, len(zh))) for _, zh in names for i, c in enumerate(zh))
    of_place = Counter(place for _, place in placed.elements())
    rows = {}
    for character, shares in readings.items():
        if (count := of_character[character]) < _LEAST_NAMES:
            continue
        places = ((placed[character, at] + 0.05 * count) / of_place[at] for at in range(3))
        row = [" ".join(map(_cost, places))]
        for letters, read in sorted(shares.items(), key=lambda item: (-item[1], item[0])):
            if read >= _LEAST_SHARE:
                # A rare syllable's few counts should not make a character certain.
                written = read * count / (of_letters[letters] + 0.3)
                row.append(f"{letters} {_cost(written)} {_cost(read)}")
        rows[character] = ",".join(row)
    return rows


def _smoothed(links: Mapping[Link, float]) -> dict[str, Weights]:
    """Each character's share of each syllable, even of one that it was never seen with.

    Such a syllable joins consonants and a rest that the character has had apart, or that other
    characters with the same initial or final in pinyin have had.
    """
    seen: dict[str, Weights] = defaultdict(dict)
    for (character, letters), count in links.items():
        if count >= 0.05:
            seen[character][letters] = count
    onsets, rimes = (_shares_of_a_part(seen, part) for part in range(2))
    readings = {}
    for character, counts in seen.items():
        joined = {
            onset + rime: first * second
            for onset, first in onsets[character].items()
            for rime, second in rimes[character].items()
            if (onset or rime) and min(first, second) >= _LEAST_SHARE
        }
        readings[character] = _mixed(counts, joined, _PARTS_WEIGHT + 0.1 * sum(counts.values()))
    return readings


def _shares_of_a_part(seen: Mapping[str, Weights], part: int) -> dict[str, Weights]:
    """Part 0 of a syllable is its opening consonants, and part 1 the rest."""
    own: dict[str, Weights] = defaultdict(lambda: defaultdict(float))
    alike: dict[str, Weights] = defaultdict(lambda: defaultdict(float))
    sounds = {}
    for character, counts in seen.items():
        pinyin = shipped_readings().get(character, character).split()[0]
        sounds[character] = _split(_PINYIN_INITIAL, pinyin)[part]
        for letters, count in counts.items():
            piece = _split(_CONSONANTS, letters)[part]
            own[character][piece] += count
            alike[sounds[character]][piece] += count / math.sqrt(sum(counts.values()))
    return {each: _mixed(own[each], alike[sounds[each]], _ALIKE_WEIGHT) for each in seen}


def _split(opening: re.Pattern[str], letters: str) -> tuple[str, str]:
    match = opening.match(letters)
    assert match is not None
    return match[0], letters[match.end() :]


def _mixed(counts: Weights, others: Weights, weight: float) -> Weights:
    """The shares of the counts, once `weight` more have been added in the others' proportions."""
    total, scale = sum(counts.values()) + weight, weight / sum(others.values())
    return {
        key: (counts.get(key, 0) + scale * others.get(key, 0)) / total for key in counts | others
    }


def _cost(share: float) -> str:
    return f"{abs(math.log(share)):.1f}"


def _aligned(names: list[tuple[str, str]]) -> Mapping[Link, float]:
    """How often each link is expected in the names, by expectation maximisation."""
    counts: Mapping[Link, float] = defaultdict(lambda: 1.0)
    for _ in range(_ROUNDS):
        expected: dict[Link, float] = defaultdict(float)
        for letters, characters in names:
            for link, count in _expected_links(letters, characters, counts):
                expected[link] += count
        counts = expected
    return counts


def _expected_links(
    letters: str, characters: str, counts: Mapping[Link, float]
) -> Iterator[tuple[Link, float]]:
    """The forward-backward algorithm. A state is how many characters and letters are done."""
    steps = [
        (index, start, end, (character, letters[start:end]))
        for index, character in enumerate(characters)
        for start in range(index, len(letters))
        for end in range(start + 1, min(start + _MOST_LETTERS, len(letters)) + 1)
    ]
    forward = defaultdict(float, {(0, 0): 1.0})
    backward = defaultdict(float, {(len(characters), len(letters)): 1.0})
    for index, start, end, link in steps:
        forward[index + 1, end] += forward[index, start] * counts[link]
    for index, start, end, link in reversed(steps):
        backward[index, start] += counts[link] * backward[index + 1, end]
    for index, start, end, link in steps:
        if through := forward[index, start] * counts[link] * backward[index + 1, end]:
            yield link, through / backward[0, 0]


def trigram_table(names: Iterable[str]) -> dict[str, str]:
    """The cost of each letter of a name, after the two before it."""
    padded = (2 * EDGE + sounded(name) + EDGE for name in names)
    trigrams = Counter(name[start : start + 3] for name in padded for start in range(len(name) - 2))
    bigrams = Counter(trigram[:2] for trigram in trigrams.elements())
    return {each: _cost(count / (bigrams[each[:2]] + 5)) for each, count in trigrams.items()}
