"""Finding the phrases of a long list in a text, exactly as they are written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ncls_cli.text.script import HAN

# A phrase is filed under its first word, or its first two Chinese characters.
_OPENING = re.compile(rf"(?=([{HAN}].))|([^\W{HAN}]+)")
_IN_WORD = re.compile(rf"[^\W{HAN}]")


class PhraseFinder:
    """Its time does not grow with the number of phrases."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = set(phrases)
        lengths = defaultdict(set)
        for phrase in self._phrases:
            if opening := _OPENING.match(phrase):
                lengths[opening[1] or opening[2]].add(len(phrase))
        self._lengths = {key: sorted(each, reverse=True) for key, each in lengths.items()}

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of the longest phrase at each place, with none inside a word."""
        done = 0
        for opening in _OPENING.finditer(text):
            start = opening.start()
            if start < done:
                continue
            for length in self._lengths.get(opening[1] or opening[2], ()):
                end = start + length
                if end > len(text) or text[start:end] not in self._phrases:
                    continue
                if not (_IN_WORD.match(text, end - 1) and _IN_WORD.match(text, end)):
                    yield start, end
                    done = end
                    break
