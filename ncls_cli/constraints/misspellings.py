"""Mending a name that a model copied wrongly, as it may one of many subwords: "McGuuire"."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from ncls_cli.checking.alignment import stem
from ncls_cli.checking.places import gazetteer
from ncls_cli.hints.finding import name_hints
from ncls_cli.hints.spelling import shipped_names
from ncls_cli.text.chinese import simplified_in_place
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.placeholders import Span

_CAPITALISED = re.compile(r"(?<![A-Za-zÀ-ž])[A-Z][A-Za-zß-ž]*[a-zß-ž]{2}(?![A-Za-zÀ-ž])")
_ALIKE = 0.66


def with_names_as_given(output: str, text: str, terms: Iterable[Span]) -> str:
    """For the English translation of a Chinese text. Another real name or word is left alone."""
    own = _CAPITALISED.findall(" ".join([text, *(term.text for term in terms)]))
    hinted = " ".join(hint.translation for hint in name_hints(simplified_in_place(text)))
    given = [*own, *_CAPITALISED.findall(hinted)]

    def mended(match: re.Match[str]) -> str:
        word = match[0]
        if word in given or word.removesuffix("s") in given:
            return word
        alike = get_close_matches(word, [g for g in given if g[0] == word[0]], 1, _ALIKE)
        if not alike or _is_a_word(word):
            return word
        takes_its_place = alike[0] in own and alike[0] not in output
        return alike[0] if takes_its_place or word.lower() not in shipped_names() else word

    return _CAPITALISED.sub(mended, output)


def _is_a_word(word: str) -> bool:
    key, dictionary = stem(word.lower()), shipped_dictionary()
    return word in gazetteer() or (key in dictionary and not dictionary.entry(key).is_name)
