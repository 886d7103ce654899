"""Which letters each Chinese character stands for in a foreign name, and which names there are."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ncls_cli.checking.alignment import without_accents
from ncls_cli.checking.sounds import TRANSCRIBING, sounds_like, spells_in_pinyin
from ncls_cli.hints.transliteration import EDGE, place_in_name

Link = tuple[str, str]  # a character and its letters

# These are in a name for their meaning, and its English leaves them out or translates them.
_KINDS = tuple("山州都城地峰")
_MEANINGFUL = frozenset("河人岛语市县郡省区湖湾港族酒舞的名称铁半所司")
_MOST_LETTERS = 5  # for one character
_ROUNDS = 6
_LEAST_NAMES = 4  # that have a character, for it to be listed
_LEAST_LINKS, _LEAST_SHARE = 1.5, 0.002  # of a syllable, among those of its character
_LEAST_MENTIONS = 2  # of a name that only the sentences have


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
    """Each row has a `Character`: its costs, and then its syllables."""
    links = _aligned(names)
    of_letters: dict[str, float] = defaultdict(float)
    for (_, letters), count in links.items():
        of_letters[letters] += count
    of_character = Counter(character for _, name in names for character in name)
    placed = Counter((c, place_in_name(i, len(zh))) for _, zh in names for i, c in enumerate(zh))
    of_place = Counter(place for _, place in placed.elements())
    rows = {}
    for character, count in of_character.items():
        shares = ((placed[character, at] + 0.05 * count) / of_place[at] for at in range(3))
        rows[character] = [" ".join(map(_cost, shares))]
    for (character, letters), count in sorted(links.items()):
        read = count / of_character[character]
        if count >= _LEAST_LINKS and read >= _LEAST_SHARE:
            # A rare syllable's few counts should not make a character certain.
            written = count / (of_letters[letters] + 3)
            rows[character].append(f"{letters} {_cost(written)} {_cost(read)}")
    common = (each for each, count in of_character.items() if count >= _LEAST_NAMES)
    return {each: ",".join(rows[each]) for each in common if len(rows[each]) > 1}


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


def spelling_table(listed: Iterable[str], words: Counter[str]) -> dict[str, str]:
    """Each name in lower case, with its cost. `words` counts how English texts write each word."""
    weights = Counter(dict.fromkeys(listed, 1))
    for word, count in words.items():
        is_name = word.istitle() and count > words[word.lower()]
        if is_name and (count >= _LEAST_MENTIONS or word.lower() in weights):
            weights[word.lower()] += round(math.sqrt(count))
    total = weights.total()
    return {name: f"{-math.log(weight / total):.0f}" for name, weight in weights.items()}


def trigram_table(names: Iterable[str]) -> dict[str, str]:
    """The cost of each letter of a name, after the two before it."""
    padded = (2 * EDGE + name + EDGE for name in names)
    trigrams = Counter(name[start : start + 3] for name in padded for start in range(len(name) - 2))
    bigrams = Counter(trigram[:2] for trigram in trigrams.elements())
    return {each: _cost(count / (bigrams[each[:2]] + 5)) for each, count in trigrams.items()}
