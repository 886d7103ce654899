"""Choosing the hints of a training example, so that the model learns how far to trust each kind.

A certain hint is seldom shown unless the translation uses it, so the model learns to obey. A guess
is shown as it will be in use, right or wrong, so the model learns to judge it.
"""

import hashlib
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ncls_cli.hints.finding import find_hints
from ncls_cli.hints.hint import Encode, Hint, encode_with_hints, readable_length, without_overlaps
from ncls_cli.hints.phrases import PhraseFinder
from ncls_cli.hints.tables import FOLDER
from ncls_cli.model.config import TaskConfig
from ncls_cli.store import file_digest

_UNHINTED_SHARE = 0.1  # of the examples
# These keep the certain hints that their translation does not use. Without them, a model whose
# translators spell every figure out would meet such hints for the first time in use.
_UNFILTERED_SHARE = 0.15
_SHARE_WITH_TERMS = 0.2
_MOST_TERMS = 3  # in one example
# A model that could translate a term unaided would never learn to read its hint. So this share of
# the terms stand beside the translation of another.
_SWAPPED_SHARE = 0.4
_CAPITALISED_WORD = re.compile(r"(?<![A-Za-z])[A-Z][A-Za-z]{2,}")
# Of the two characters on either side of an edge.
_INSIDE_A_WORD = re.compile("[A-Za-z]{2}|[0-9]{2}")
_INSIDE_A_FIGURE = re.compile("[0-9]{2}")


@dataclass(frozen=True)
class Hinter:
    task: TaskConfig
    terms: Sequence[tuple[str, str]]  # from --glossary, each with its translation

    @cached_property
    def _translations(self) -> dict[str, list[str]]:
        translations = defaultdict(list)
        for term, translation in self.terms:
            translations[term].append(translation)
        return translations

    @cached_property
    def _finder(self) -> PhraseFinder:
        return PhraseFinder(self._translations)

    def origins(self) -> list[object]:
        """All but the texts that decides the hints."""
        task = self.task
        lists = list(map(file_digest, sorted(FOLDER.iterdir())))
        terms = hashlib.sha256(json.dumps(self.terms).encode()).hexdigest()
        languages = task.source_lang, task.target_lang
        return [task.hint_marks, task.hints_figures, *languages, task.kind, lists, terms]

    def encode(
        self, text: str, reference: str | None, encode: Encode, limit: int, rng: random.Random
    ) -> list[int]:
        """Without a reference, the hints are those that the model will get in use."""
        task = self.task
        if reference is not None and rng.random() < _UNHINTED_SHARE:
            return encode(text, limit)
        readable, languages = text[: readable_length(limit)], (task.source_lang, task.target_lang)
        hints = find_hints(
            readable, *languages, words=task.kind == "mt", figures=task.hints_figures
        )
        if reference is not None:
            if task.kind == "mt" and rng.random() >= _UNFILTERED_SHARE:
                hints = [h for h in hints if not h.certain or _uses(reference, h.translation)]
            if rng.random() < _SHARE_WITH_TERMS:
                terms = without_overlaps(self._terms_in(text, reference, hints))
                chosen = rng.sample(terms, min(len(terms), rng.randint(1, _MOST_TERMS)))
                hints = without_overlaps([h for h in hints if h.certain], chosen, hints)
                text, hints = self._with_swapped_terms(text, hints, chosen, rng)
        return encode_with_hints(text, hints, encode, task.hint_marks, limit)

    def _terms_in(self, text: str, reference: str, hints: list[Hint]) -> Iterator[Hint]:
        """What a user's glossary might hold: listed terms, names, and words that stay as they are.

        A summary may leave any term out, so for a summary the unused ones count too.
        """
        found = [(h.start, h.end, [h.translation]) for h in hints if not h.certain]
        for start, end in self._finder.find(text):
            found.append((start, end, self._translations[text[start:end]]))
        for word in _CAPITALISED_WORD.finditer(text):
            if word[0] in reference:
                found.append((*word.span(), [word[0]]))
        for start, end, translations in found:
            used = [each for each in translations if _uses(reference, each)]
            if used:
                yield Hint(start, end, max(used, key=len), certain=True)
            elif self.task.kind != "mt":
                yield Hint(start, end, translations[0], certain=True)

    def _with_swapped_terms(
        self, text: str, hints: list[Hint], terms: list[Hint], rng: random.Random
    ) -> tuple[str, list[Hint]]:
        swapped, moved, done = "", [], 0
        for hint in hints:
            phrase = text[hint.start : hint.end]
            if self.terms and hint in terms and rng.random() < _SWAPPED_SHARE:
                phrase = rng.choice(self.terms)[0]
            swapped += text[done : hint.start]
            moved.append(hint._replace(start=len(swapped), end=len(swapped) + len(phrase)))
            swapped += phrase
            done = hint.end
        return swapped + text[done:], moved


def _uses(text: str, phrase: str) -> bool:
    """A word may have an ending, but "art" is not in "party", and "20" is not in "2019"."""
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        opening, closing = text[max(0, start - 1) : start + 1], text[end - 1 : end + 1]
        if not (_INSIDE_A_WORD.match(opening) or _INSIDE_A_FIGURE.match(closing)):
            return True
        start = text.find(phrase, start + 1)
    return False
