"""Hints for uncommon words, which a small model has seen too seldom to know."""

import re
from collections.abc import Container, Iterator
from functools import cache

from ncls_cli.hints.hint import Hint
from ncls_cli.hints.tables import read_table
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.script import HAN

_CHINESE_RUN = re.compile(f"[{HAN}]+")
# A capital inside a sentence marks a name.
_ENGLISH_WORD = re.compile(r"(?:^[A-Z]|(?<![\w./@])[a-z])[a-z]{2,}(?![\w@'’]|\.\w)")
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ed", "e"), ("ed", ""), ("ied", "y")),
    *(("ing", "e"), ("ing", ""), ("ly", "")),
)

Word = tuple[int, int, str]  # where it starts and ends, and its form in a dictionary


def chinese_words(text: str) -> Iterator[Word]:
    for run in _CHINESE_RUN.finditer(text):
        start = run.start()
        for word in shipped_dictionary().cut(run[0]):
            if len(word) > 1:
                yield start, start + len(word), word
            start += len(word)


def english_words(text: str, listed: Container[str]) -> Iterator[Word]:
    for match in _ENGLISH_WORD.finditer(text):
        if headword := next((form for form in _forms(match[0].lower()) if form in listed), None):
            yield match.start(), match.end(), headword


def _forms(word: str) -> Iterator[str]:
    yield word
    for ending, replacement in _ENDINGS:
        if word.endswith(ending):
            stem = word.removesuffix(ending)
            yield stem + replacement
            if stem[-2:] == 2 * stem[-1:]:  # as in "stopped"
                yield stem[:-1]


def word_hints(text: str, language: str) -> Iterator[Hint]:
    """For a text in "en" or "zh". A common English word is listed too, with no translation."""
    translations = _listed_words(language)
    words = chinese_words(text) if language == "zh" else english_words(text, translations)
    for start, end, word in words:
        if translation := translations.get(word):
            yield Hint(start, end, translation, certain=False)


@cache
def _listed_words(language: str) -> dict[str, str]:
    return read_table(f"words-{language}")
