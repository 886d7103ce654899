"""Weeding the dictionary's names. A list of encyclopedia titles has 咖啡 and 电视 too."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from ncls_cli.checking.alignment import stem
from ncls_cli.hints.phrases import PhraseFinder
from ncls_cli.text.dictionary import Entry

_WORD = re.compile("[A-Za-zÀ-ɏ]+")
_ENOUGH_PAIRS, _EXCUSED_PAIRS = 12, 1
_CAPITALIZED = 0.7  # how often a name's English must have a capital


def without_false_names(
    entries: Mapping[str, Entry], pairs: Iterable[tuple[str, str]]
) -> dict[str, Entry]:
    """A Chinese word stays a name only if its translations are written with a capital."""
    finder = PhraseFinder(key for key, entry in entries.items() if entry.is_name and entry.stems)
    met, capitalized = Counter[str](), Counter[str]()
    for chinese, english in pairs:
        names = {chinese[start:end] for start, end in finder.find(chinese)}
        for name in (name for name in names if met[name] < _ENOUGH_PAIRS):
            stems = entries[name].stems
            words = [word for word in _WORD.findall(english) if stem(word.lower()) in stems]
            met[name] += bool(words)
            capitalized[name] += any(word[0].isupper() for word in words)
    false = {n for n in met if capitalized[n] < _CAPITALIZED * (met[n] - _EXCUSED_PAIRS)}
    return {key: e._replace(is_name=False) if key in false else e for key, e in entries.items()}
