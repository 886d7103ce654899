"""The language of a short text, at little cost where it is plainly English.

py3langid takes 0.4 seconds and 100 MB to load, and one line of a summary often has none of the
common words by which `identify_language` does without it.
"""

import re

from ncls_cli.checking.alignment import FUNCTION_WORDS, stem
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.identification import identify_language
from ncls_cli.text.script import Script, detect_script

_SAMPLE_CHARACTERS = 600
_WORD = re.compile(r"[^\W\d_]+(?:['’][a-z]+)?")
# Common elsewhere. The dictionary knows some of them from names, and some as English words.
_FOREIGN = re.compile(r"(?i)\b(?:d(?:e[lnrs]?|as|ie|u)|von|und|ist|l[aeo]s?|el|il|une?|e[nst])\b")
_ENGLISH_SHARE = 0.85  # of the words that may not be names
_USUAL = 0.4  # a reliability above that of the words that the dictionary has seldom met


def language_of(text: str) -> str | None:
    return "en" if _is_plainly_english(text) else identify_language(text)


def _is_plainly_english(text: str) -> bool:
    if detect_script(text) != Script.SPACED:
        return False
    if _FOREIGN.search(text, 0, _SAMPLE_CHARACTERS):
        return False
    words = _WORD.findall(text[:_SAMPLE_CHARACTERS].replace("’", "'"))
    judged = [word for word in words if word.islower()] or words
    known = sum(_is_english(word.lower()) for word in judged)
    return known >= _ENGLISH_SHARE * len(judged)


def _is_english(word: str) -> bool:
    if word in FUNCTION_WORDS:
        return True
    entry = shipped_dictionary().entry(stem(word))
    return word.isascii() and entry.reliability >= _USUAL and not entry.is_name
