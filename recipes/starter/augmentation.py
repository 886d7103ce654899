"""Variants of an example: with placeholders, with other numbers, joined, or typed another way."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

from ncls_cli.hints.finding import quantity_hints
from ncls_cli.text.placeholders import PLACEHOLDERS
from ncls_cli.text.script import HAN, has_han

_MOST_PLACEHOLDERS = 3  # in one example
_WORD = re.compile(r"https?://[!-~]*[\w/]|[A-Za-z][A-Za-z0-9]{3,}", re.ASCII)
_FIGURE = re.compile(r"(?<![\d{])\d+(?:[.,]\d+)*")
# A year or a name such as COVID-19 would read oddly with other digits.
_FREE_FIGURE = re.compile(r"(?<![A-Za-z\d.,:{-])(?!(?:19|20)\d\d\b)\d+(?:[.,]\d+)*(?![A-Za-z\d:])")
_SCRIPT_CHANGE = re.compile(f"(?<=[{HAN}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9%])(?=[{HAN}])")
_OPENING_QUOTE = re.compile(r"""(?<!\S)["']""")
_CURLY = {'"': "“", "'": "‘"}


class Masker:
    """Puts placeholders into examples, so that the model learns to carry them over."""

    def __init__(self, terms: Iterable[tuple[str, str]], rng: random.Random) -> None:
        self._chinese: dict[str, list[str]] = defaultdict(list)
        for en, zh in terms:
            if len(zh) > 1:
                self._chinese[en.lower()].append(zh)
        self._rng = rng

    def __call__(self, texts: dict[str, str]) -> dict[str, str]:
        """A URL, a name or a dictionary's term is replaced only if it stands in every text."""
        english = [text for text in texts.values() if not has_han(text)]
        if not english or any("{" in text for text in texts.values()):
            return texts
        words = list(dict.fromkeys(_WORD.findall(min(english, key=len))))
        self._rng.shuffle(words)
        words.sort(key=str.islower)  # glossaries are mostly of names
        marks = self._rng.sample(PLACEHOLDERS, self._rng.randint(1, _MOST_PLACEHOLDERS))
        for word in words:
            forms = [word, *sorted(self._chinese.get(word.lower(), []), key=len, reverse=True)]
            if not marks or not all(any(f in text for f in forms) for text in texts.values()):
                continue
            pattern = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(map(re.escape, forms))})(?![A-Za-z])")
            if all(map(pattern.search, texts.values())):
                mark = marks.pop()
                texts = {field: pattern.sub(mark, text) for field, text in texts.items()}
        return texts


def with_other_numbers(
    text: str, translation: str, language: str, rng: random.Random
) -> tuple[str, str]:
    """The pair with other digits in each number that can be followed from one side to the other."""
    if not _FIGURE.search(text):
        return text, translation
    changes = []  # the places of a phrase in each text, and what takes its place there
    hints = quantity_hints(text, language)
    for hint in hints:
        phrase = text[hint.start : hint.end]
        new = _FIGURE.sub(lambda match: _other_digits(match[0], rng, keep_length=True), phrase)
        converted = quantity_hints(new, language)
        is_whole = len(converted) == 1 and (converted[0].start, converted[0].end) == (0, len(new))
        if is_whole and (place := _only_place(hint.translation, translation)):
            changes.append(((hint.start, hint.end, new), (*place, converted[0].translation)))
    for match in _FREE_FIGURE.finditer(text):
        is_hinted = any(hint.start <= match.start() < hint.end for hint in hints)
        place = _only_place(match[0], translation)
        if place and not is_hinted and match[0] != "1" and _only_place(match[0], text):
            new = _other_digits(match[0], rng, keep_length=len(match[0]) < 3)
            changes.append(((*match.span(), new), (*place, new)))
    changed = _replaced(text, [own for own, _ in changes])
    other = _replaced(translation, [other for _, other in changes])
    if changed is None or other is None:
        return text, translation
    return changed, other


def _other_digits(figure: str, rng: random.Random, keep_length: bool) -> str:
    if re.fullmatch(r"(?:19|20)\d\d", figure):
        return str(rng.randint(1950, 2035))
    if not keep_length and rng.random() < 0.3:  # corpora have few long figures
        value = rng.uniform(1, 10) * 10 ** rng.randint(2, 7)
        return rng.choice((f"{value:,.0f}", f"{value:.0f}", f"{value:,.2f}"))
    digits = [rng.choice("0123456789") if each in "123456789" else each for each in figure]
    if figure[0] != "0":
        digits[0] = rng.choice("23456789" if len(figure) == 1 else "1122123456789")
    return "".join(digits)


def _only_place(phrase: str, text: str) -> tuple[int, int] | None:
    """Where the text has it, if that is just once and not as a part of a longer number."""
    start = text.find(phrase)
    end = start + len(phrase)
    if text.count(phrase) != 1 or re.search(r"\d[.,]?$", text[max(0, start - 2) : start]):
        return None
    return None if re.match(r"[.,]?\d|st|nd|rd|th", text[end : end + 2]) else (start, end)


def _replaced(text: str, changes: list[tuple[int, int, str]]) -> str | None:
    """None if two of the changes overlap."""
    result, done = "", 0
    for start, end, new in sorted(changes):
        if start < done:
            return None
        result += text[done:start] + new
        done = end
    return result + text[done:]


def run_on(first: str, second: str, language: str, is_source: bool) -> str:
    """Two sentences as one text. Chinese news often has only a comma between two statements."""
    if language != "zh":
        return f"{first} {second}"
    if is_source:
        return f"{first.removesuffix('。')}，{second}"
    return first + second


def as_typed(text: str, language: str, rng: random.Random) -> str:
    """What a model reads varies more than what it should write."""
    chance = rng.random()
    if language == "zh":  # many writers put spaces around numbers and Latin words
        return _SCRIPT_CHANGE.sub(" ", text) if chance < 0.2 else text
    if chance < 0.3:
        text = _OPENING_QUOTE.sub(lambda match: _CURLY[match[0]], text)
        return text.replace('"', "”").replace("'", "’")
    return text
