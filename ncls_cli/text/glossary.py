"""Terms, their renderings in other languages, and finding them in a text."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ncls_cli.text.chinese import to_script_of, to_simplified
from ncls_cli.text.dictionary import LONGEST_WORD, shipped_dictionary
from ncls_cli.text.languages import base_language, is_traditional
from ncls_cli.text.normalization import normalize
from ncls_cli.text.placeholders import Span, replace_spans
from ncls_cli.text.script import HAN, HAN_RUN, has_han

_PLACE = re.compile(rf"[{HAN}\u3041-\u30ff]|[^\W{HAN}\u3041-\u30ff]++|\S")  # where a term may start
_IN_WORD = re.compile(rf"[^\W{HAN}\u3041-\u30ff]")
# A numeral ends before its unit, though a dictionary lists 万元 as a word.
_HAN_BEFORE = re.compile(f"[{HAN}]+(?<![一二两三四五六七八九十百千万亿])$")
_PLURAL = re.compile(r"e?s\b")
_ENDS_IN_Y = re.compile("[b-df-hj-np-tv-z]y$")
_ALIKE = str.maketrans("’‘‐‑\u00a0\n", "''--  ")


def column_of(language: str) -> str:
    """The key under which a glossary holds the terms of a language."""
    return "zh-Hant" if is_traditional(language) else base_language(language)


@dataclass(frozen=True, eq=False)
class Glossary:
    name: str
    entries: list[dict[str, str]]  # each by `column_of` its languages
    _finders: dict[tuple[str, str], "Terms"] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.entries).encode()).hexdigest()

    def pairs(self, source_lang: str, target_lang: str) -> list[tuple[str, str]]:
        pairs = ((_term(e, source_lang), _term(e, target_lang)) for e in self.entries)
        return [(term, rendering) for term, rendering in pairs if term and rendering]

    def terms(self, source_lang: str | None, target_lang: str) -> "Terms":
        key = source_lang or "en", target_lang
        if key not in self._finders:
            crosses = base_language(key[0]) != base_language(target_lang)
            self._finders[key] = Terms(self.pairs(*key) if crosses else [])
        return self._finders[key]


def _term(entry: dict[str, str], language: str) -> str | None:
    """Either script of Chinese serves for the other."""
    if (own := entry.get(column_of(language))) or base_language(language) != "zh":
        return own
    return to_script_of(language, entry.get("zh") or entry.get("zh-Hant") or "")


def fold(text: str) -> str:
    """Fold case and the script of Chinese, keeping every character in its place."""
    lower = text.lower()
    if len(lower) != len(text):
        lower = "".join(character.lower()[0] for character in text)
    simplified = to_simplified(lower) if has_han(lower) else lower
    return (simplified if len(simplified) == len(lower) else lower).translate(_ALIKE)


def _is_inside_chinese_words(text: str, start: int, end: int) -> bool:
    """As 元 is in 美元, and 和服 in 产品和服务."""
    if not HAN_RUN.fullmatch(text, start, end):
        return False
    before = _HAN_BEFORE.search(text, max(0, start - LONGEST_WORD), start)
    after = HAN_RUN.match(text, end, end + LONGEST_WORD)
    if not before and not after:
        return False
    around = (before[0] if before else "", after[0] if after else "")
    return not shipped_dictionary().stands_alone(text[start:end], *around)


class Terms:
    """Finds the longest term at each place, in time that does not grow with their number."""

    def __init__(self, pairs: list[tuple[str, str]]) -> None:
        self._entries: dict[str, list[tuple[str, str]]] = defaultdict(list)
        lengths = defaultdict(set)
        plurals = [(f"{t[:-1]}ies", own) for t, own in pairs if _ENDS_IN_Y.search(t)]
        for term, rendering in (*pairs, *plurals):
            if key := fold(term := normalize(term)):
                self._entries[key].append((term, rendering))
                lengths[key[0]].add(len(key))
        self._lengths = {first: sorted(each, reverse=True) for first, each in lengths.items()}

    def find(self, text: str) -> Iterator[Span]:
        """Yield where each term stands in the text, with its rendering."""
        if not self._entries:
            return
        folded, done = fold(text), 0
        for start in (place.start() for place in _PLACE.finditer(folded)):
            if start < done:
                continue
            for length in self._lengths.get(folded[start], ()):
                if span := self._at(text, folded, start, start + length):
                    done = span.end
                    yield span
                    break

    def _at(self, text: str, folded: str, start: int, end: int) -> Span | None:
        if end > len(text):
            return None
        written = text[start:end]
        for term, rendering in self._entries.get(folded[start:end], ()):
            # Apple is not apple, and WHO is not Who.
            named = term.isascii() and " " not in term and not term.islower()
            if named and written not in (term, term.upper()):
                continue
            if _IN_WORD.match(term[-1]) and _IN_WORD.match(text, end):
                if not (plural := _PLURAL.match(folded, end)):
                    continue
                end = plural.end()
            elif _is_inside_chinese_words(folded, start, end):
                continue
            return Span(start, end, rendering, "term")
        return None

    def used_in(self, text: str) -> dict[str, str]:
        """Each rendering that the text calls for, with its term as the text first has it."""
        used: dict[str, str] = {}
        for span in self.find(text):
            used.setdefault(span.text, text[span.start : span.end])
        return used

    def enforce(self, output: str) -> str:
        """Render the terms that were left in the source's language, and not beside a rendering."""
        folded = fold(output)
        return replace_spans(output, (s for s in self.find(output) if fold(s.text) not in folded))
