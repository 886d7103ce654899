"""All the hints for a text."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from ncls_cli.hints.amounts import chinese_amounts, english_amounts
from ncls_cli.hints.dates import chinese_dates, english_dates
from ncls_cli.hints.figures import figure_hints
from ncls_cli.hints.hint import Hint, without_overlaps
from ncls_cli.hints.names import listed_names
from ncls_cli.hints.pinyin import pinyin_hints
from ncls_cli.hints.transliteration import transliteration_hints
from ncls_cli.hints.words import word_hints
from ncls_cli.text.chinese import simplified_in_place, to_script_of
from ncls_cli.text.languages import base_language, is_traditional
from ncls_cli.text.vague_amounts import find_vague_amounts, vague_amount_names


def find_hints(
    text: str,
    source_lang: str,
    target_lang: str,
    terms: Iterable[Hint] = (),
    words: bool = False,
    figures: bool = False,
) -> list[Hint]:
    """The user's terms, and between English and Chinese also dates, amounts and names.

    `words` adds the uncommon words, and `figures` the plain figures. A translation needs them all,
    but a summary would use few.
    """
    languages = base_language(source_lang), base_language(target_lang)
    if languages == ("zh", "en"):
        text = simplified_in_place(text) if is_traditional(source_lang) else text
        hints = [*quantity_hints(text, "zh"), *_vague_amounts(text, "en"), *name_hints(text)]
    elif languages == ("en", "zh"):
        hints = [*quantity_hints(text, "en"), *_vague_amounts(text, "zh")]
        hints += listed_names("en").hints(text)
    else:
        return without_overlaps(terms)
    if figures:
        hints += figure_hints(text)
    if words:
        hints += word_hints(text, languages[0])
    if is_traditional(target_lang):
        hints = [h._replace(translation=to_script_of(target_lang, h.translation)) for h in hints]
    return without_overlaps(terms, hints)


def quantity_hints(text: str, language: str) -> list[Hint]:
    """For the dates and amounts of a text in "en" or "zh", in the other language."""
    if language == "zh":
        return without_overlaps(chinese_dates(text), chinese_amounts(text))
    return without_overlaps(english_dates(text), english_amounts(text))


def _vague_amounts(text: str, target: str) -> Iterator[Hint]:
    for start, end, power in find_vague_amounts(text):
        yield Hint(start, end, vague_amount_names(power, target)[0], certain=True)


@lru_cache(maxsize=256)  # the constraints ask again for each hypothesis
def name_hints(text: str) -> tuple[Hint, ...]:
    """Of a Chinese text. A listed name goes before a spelled one, unless it is a part of that."""
    hints = [*listed_names("zh").hints(text), *pinyin_hints(text), *transliteration_hints(text)]
    return tuple(without_overlaps(sorted(hints, key=lambda hint: hint.start - hint.end)))
