"""Which names there are in English, and which words of the Chinese dictionary are such names."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from ncls_cli.checking.places import gazetteer
from ncls_cli.checking.sounds import spells_in_pinyin
from ncls_cli.hints.spelling import KnownNames, capitalized, shipped_syllables
from ncls_cli.text.dictionary import Entry

_RAREST = 6e-9  # of English words: the frequency of a name that is too rare to have one
_COMMONEST = 2e-6  # a commoner name is listed, so it should not win here by its fame alone
_LEAST_MENTIONS = 2  # of a name that only the sentences have
# These were chosen on validation sentences.
_FREQUENCY_WEIGHT, _CAPITAL_WEIGHT, _LISTED_GAIN = 0.9, 2.4, 0.6
_MOST_COST = 16.0  # of a word that is not known to be a name
_STEM_GAIN = 6.0  # for a name that the dictionary points to
_SHORTEST_STEM = 4
_MOST_LETTERS_AFTER_A_STEM = 4


def name_costs(
    listed: Iterable[str], frequencies: Mapping[str, float], written: Counter[str]
) -> dict[str, float]:
    """For each name in lower case. `written` counts how English texts write each word.

    The `frequencies` are of words in lower case too, so a word that those texts lack may be a name.
    """
    listed = set(listed)
    met = {word.lower() for word, count in written.items() if count >= _LEAST_MENTIONS}
    costs = {}
    for word in {*listed, *met, *frequencies}:
        if len(word) < 3 or not (word.isascii() and word.isalpha()):
            continue
        capitals = written[word.title()] + 1
        share = capitals / (capitals + 2 * written[word])
        frequency = min(max(frequencies.get(word, 0), _RAREST), _COMMONEST)
        cost = -_FREQUENCY_WEIGHT * math.log(frequency)
        cost -= _CAPITAL_WEIGHT * math.log(share) + _LISTED_GAIN * (word in listed)
        if cost <= _MOST_COST or word in listed or (word in met and share > 0.5):
            costs[word] = cost
    return costs


def name_words(
    entries: Mapping[str, Entry], costs: Mapping[str, float], written: Counter[str]
) -> dict[str, str]:
    """The dictionary has only the stems of a word's translations, such as "nurembe" for 纽伦堡."""
    by_stem: dict[str, dict[str, float]] = {}
    for name, cost in costs.items():
        if written[name.title()] >= written[name]:
            shortest = max(min(len(name), _SHORTEST_STEM), len(name) - _MOST_LETTERS_AFTER_A_STEM)
            for length in range(shortest, len(name) + 1):
                by_stem.setdefault(name[:length], {})[name] = cost - _STEM_GAIN
    spellings = {}
    for word, entry in entries.items():
        if word in gazetteer():  # 荷兰 sounds like Holland, but is the Netherlands
            continue
        if len(word) > 1 and shipped_syllables().keys() >= set(word):
            names = {n: c for stem in entry.stems for n, c in by_stem.get(stem, {}).items()}
            spelling = KnownNames.of(names).spell(word)
            if spelling and not spells_in_pinyin(word, spelling):  # 东方 is mostly "the East"
                spellings[word] = capitalized(spelling)
    return spellings
