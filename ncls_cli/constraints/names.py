"""The people and places that an English translation of a Chinese sentence must not lose."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from ncls_cli.checking.places import gazetteer
from ncls_cli.checking.sounds import TRANSCRIBING, sounds_like, spells_in_pinyin
from ncls_cli.hints.finding import name_hints
from ncls_cli.hints.hint import Hint
from ncls_cli.hints.names import listed_names
from ncls_cli.hints.transliteration import is_surely_a_name
from ncls_cli.text.chinese import simplified_in_place
from ncls_cli.text.normalization import without_accents

_CAPITALISED = re.compile(r"[A-Z][A-Za-z]+")
# In brackets, such a name only explains the characters before it.
_IN_LATIN_LETTERS = re.compile(
    r"(?<![A-Za-z\d(（'’.-])(?<![A-Za-z.] )"
    r"[A-Z][a-zß-ž]{2,}(?: [A-Z][a-zß-ž]+){0,2}+(?! ?[A-Za-z\d)）])"
)
_ALIKE = 0.72  # as Davis and Davies are, but not Strike and Strikova


class Name(NamedTuple):
    start: int
    end: int
    characters: str
    spelling: str

    def is_in(self, output: str) -> bool:
        """The model may know a better spelling than the hint's, or write "Irish" for Ireland."""
        output, spelling = without_accents(output), without_accents(self.spelling)
        if re.search(rf"(?i)\b{re.escape(spelling)}\b", output):
            return True
        if self.characters in gazetteer():  # Iraq is spelled nearly as Iran is
            return any(form in output for form in gazetteer().names_of(self.characters))
        written = _CAPITALISED.findall(output)
        return all(get_close_matches(word, written, 1, _ALIKE) for word in spelling.split())


def sure_names(text: str) -> Iterator[Name]:
    text = simplified_in_place(text)
    for match in _IN_LATIN_LETTERS.finditer(text):
        yield Name(*match.span(), match[0], match[0])
    for hint in name_hints(text):
        if _is_sure(text, hint):
            yield Name(hint.start, hint.end, text[hint.start : hint.end], hint.translation)


def _is_sure(text: str, hint: Hint) -> bool:
    """A name that is translated by its meaning, such as 国会, has many right translations."""
    characters = text[hint.start : hint.end]
    if characters in gazetteer():
        return True
    if characters not in listed_names("zh").translations:
        return is_surely_a_name(text, hint.start, hint.end)
    if spells_in_pinyin(characters, hint.translation):
        return True
    is_sounded = 2 * sum(each in TRANSCRIBING for each in characters) >= len(characters)
    return is_sounded and sounds_like(characters, hint.translation)
