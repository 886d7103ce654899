"""The foreign names of the sentence pairs, as their translators spell them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from ncls_cli.checking.sounds import sounds_like
from ncls_cli.hints.transliteration import foreign_names
from ncls_cli.jsonl import Record

_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ][a-zà-ž]+(?:[A-Z][a-z]+)?\b")
_MOST_MEETINGS = 40  # of one name, which bounds the words that are counted beside it
_LEAST_MEETINGS = 3
_MOST_MENTIONS = 1000  # a commoner word, such as "Vice", stands beside many a name


def attested_spellings(pairs: Iterable[Record], written: Counter[str]) -> dict[str, str]:
    """Empty for characters that only look like a name. `written` has the `inner_words`."""
    met = Counter[str]()
    beside: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        for name in {pair["zh"][start:end] for start, end in foreign_names(pair["zh"])}:
            if met[name] < _MOST_MEETINGS:
                met[name] += 1
                beside[name].update(sorted(set(_CAPITALISED.findall(pair["en"]))))
    spellings = {}
    for name, count in met.items():
        usual = [word for word, times in beside[name].most_common() if 2 * times > count]
        fitting = [w for w in usual if written[w] >= written[w.lower()] and _is_whole(name, w)]
        if fitting and count > 1:
            spellings[name] = max(fitting, key=len)
        elif count >= _LEAST_MEETINGS and len(name) == 2:  # such as 皮卡, a pickup
            spellings[name] = ""
    return {name: word for name, word in spellings.items() if written[word] <= _MOST_MENTIONS}


def _is_whole(chinese: str, word: str) -> bool:
    """A character stands for about two letters, so a short word is only a part of the name."""
    return 1.3 * len(chinese) <= len(word) <= 4 * len(chinese) and sounds_like(chinese, word)
