"""The foreign names of the sentence pairs, as their translators spell them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from ncls_cli.checking.sounds import sounds_like
from ncls_cli.hints.spelling import KnownNames
from ncls_cli.hints.transliteration import foreign_names
from ncls_cli.jsonl import Record
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.normalization import without_accents

_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ][a-zà-ž]+(?:[A-Z][a-z]+)?\b")
_MOST_MEETINGS = 40  # of one name, which bounds the words that are counted beside it
_LEAST_MEETINGS = 3
# Of the meetings: for a word to count as a spelling, and to show that there is a name at all.
_LEAST_SHARE, _USUAL_SHARE = 0.15, 0.4
_COMMON = 1000  # mentions. Such a word, as "Vice" is, stands beside many a name
_NAME_COST, _WORD_COST = 4, 9  # of a spelling that is mostly a name, and of one such as "Strong"


def attested_spellings(pairs: Iterable[Record], written: Counter[str]) -> dict[str, str]:
    """Empty for characters that only look like a name. `written` has the `inner_words`."""
    met, beside = _meetings(pairs)
    spellings = {}
    for name, count in met.items():
        shares = {word: times / count for word, times in beside[name].items() if times > 1}
        fitting = {w: s for w, s in shares.items() if s >= _LEAST_SHARE and _is_whole(name, w)}
        if sum(fitting.values()) > 0.5:  # they may be split between Carl and Karl
            if spelling := _likeliest(name, fitting, written):
                spellings[name] = spelling
        elif count >= _LEAST_MEETINGS and (len(name) == 2 or name in shipped_dictionary()):
            uncommon = (s for word, s in shares.items() if written[word.lower()] < _COMMON)
            if max(uncommon, default=0) < _USUAL_SHARE:  # so 皮卡 is no name, but a pickup
                spellings[name] = ""
    return spellings


def _meetings(pairs: Iterable[Record]) -> tuple[Counter[str], dict[str, Counter[str]]]:
    """How many pairs have each name, and how many of those have each capitalised word."""
    met = Counter[str]()
    beside: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        for name in {pair["zh"][start:end] for start, end in foreign_names(pair["zh"])}:
            if met[name] < _MOST_MEETINGS:
                met[name] += 1
                beside[name].update(sorted(set(_CAPITALISED.findall(pair["en"]))))
    return met, beside


def _likeliest(name: str, shares: dict[str, float], written: Counter[str]) -> str | None:
    """By sound, since "Italian" stands beside 萨尔维尼 as often as "Salvini" does."""
    words = {without_accents(word).lower(): word for word in sorted(shares, key=shares.__getitem__)}
    names = [word for word in shares if written[word] >= written[word.lower()]]
    costs = {
        letters: (_NAME_COST if word in names else _WORD_COST) - 3 * math.log(shares[word])
        for letters, word in words.items()
    }
    if letters := KnownNames.of(costs).spell(name):
        return words[letters]
    usual = [word for word in names if shares[word] > 0.5]
    return usual[0] if len(usual) == 1 and written[usual[0]] < _COMMON else None


def _is_whole(chinese: str, word: str) -> bool:
    """A character stands for about two letters, so a short word is only a part of the name."""
    return 1.3 * len(chinese) <= len(word) <= 4 * len(chinese) and sounds_like(chinese, word)
