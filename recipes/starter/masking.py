"""Putting placeholders into some examples, so that the model learns to carry them over."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

from ncls_cli.text.placeholders import PLACEHOLDERS
from ncls_cli.text.script import has_han

_SHARE = 0.06  # of the examples
_MOST = 3  # in one example
_WORD = re.compile(r"https?://[!-~]*[\w/]|[A-Za-z][A-Za-z0-9]{3,}", re.ASCII)


class Masker:
    def __init__(self, terms: Iterable[tuple[str, str]], rng: random.Random) -> None:
        self._chinese: dict[str, list[str]] = defaultdict(list)
        for en, zh in terms:
            if len(zh) > 1:
                self._chinese[en.lower()].append(zh)
        self._rng = rng

    def __call__(self, texts: dict[str, str]) -> dict[str, str]:
        """A URL, a name or a dictionary's term is replaced only if it stands in every text."""
        english = [text for text in texts.values() if not has_han(text)]
        if not english or self._rng.random() > _SHARE or any("{" in t for t in texts.values()):
            return texts
        words = list(dict.fromkeys(_WORD.findall(min(english, key=len))))
        self._rng.shuffle(words)
        words.sort(key=str.islower)  # glossaries are mostly of names
        marks = self._rng.sample(PLACEHOLDERS, self._rng.randint(1, _MOST))
        for word in words:
            forms = [word, *sorted(self._chinese.get(word.lower(), []), key=len, reverse=True)]
            pattern = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(map(re.escape, forms))})(?![A-Za-z])")
            if marks and all(map(pattern.search, texts.values())):
                mark = marks.pop()
                texts = {field: pattern.sub(mark, text) for field, text in texts.items()}
        return texts
