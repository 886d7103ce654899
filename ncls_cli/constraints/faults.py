"""Where an output departs from its source's facts. Unlike `check`, it allows no rounding."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from ncls_cli.checking.checker import Pair, number_warnings
from ncls_cli.constraints.articles import with_articles_agreeing
from ncls_cli.constraints.facts import Fact, find_facts
from ncls_cli.constraints.misspellings import with_names_as_given
from ncls_cli.constraints.money import with_yuan_for_dollars
from ncls_cli.constraints.names import Name, sure_names
from ncls_cli.constraints.stutters import without_stutters
from ncls_cli.constraints.units import names_unit
from ncls_cli.hints.dates import MONTHS
from ncls_cli.hints.finding import find_hints
from ncls_cli.search.beam import Forced
from ncls_cli.text.glossary import fold
from ncls_cli.text.measure_table import PERCENT
from ncls_cli.text.measures import currencies_in
from ncls_cli.text.placeholders import PLACEHOLDER, Span
from ncls_cli.text.rare_numerals import find_all_numerals
from ncls_cli.text.vague_amounts import magnitudes
from ncls_cli.text.weekdays import find_weekdays, weekday_names

T = TypeVar("T")

_MOST_FACTS_OF_A_DOCUMENT = 64
_SHORTEST_HEADLINE = 10  # characters. A shorter text with no full stop may be a word or a label.
_NO_IDIOM = 1e6  # an amount in words of this scale, such as "a billion", is a figure
_DIGIT = re.compile(r"\d")
_MONTH = re.compile(rf"\b({'|'.join(month[:3] for month in MONTHS)})")
_MONTH_NUMBERS = {month[:3]: number for number, month in enumerate(MONTHS, 1)}
_NEGATIVE = re.compile(r"(?<![\d%])[-−] ?\D?\d|minus|negative|below (?:zero|freezing)|零下|负")
_SMALL_OPENING = re.compile(r"[a-z]+\b")
_LATIN_WORD = re.compile("[A-Za-z]{2,}")


class Shortfall(NamedTuple):
    """It compares in this order, so no name is won at the price of a figure."""

    faults: int
    lost_names: int


@dataclass(frozen=True)
class Standard:
    """What the outputs for one text are held to."""

    text: str
    source: str  # a base language
    target: str  # likewise
    is_translation: bool  # else it is a summary, which may leave any fact out
    terms: Sequence[Span] = ()
    keeps_names: bool = False  # as a model can that is given their spellings as hints

    @property
    def knows_numbers(self) -> bool:
        return {self.source, self.target} <= {"en", "zh"}

    @property
    def keeps_latin_for_names(self) -> bool:
        return self.is_translation and (self.source, self.target) == ("en", "zh")

    @cached_property
    def facts(self) -> list[Fact]:
        found = find_facts(self.text, self.source, self.target, self.terms)
        if self.is_translation:
            return found
        reserved = (f for f in found if f.kind == "weekday" or _DIGIT.search(f.renderings[0]))
        distinct = {fact.renderings: fact._replace(required=False) for fact in reserved}
        return list(distinct.values())[:_MOST_FACTS_OF_A_DOCUMENT]

    @cached_property
    def _names(self) -> list[Name]:
        """Not those in a term of the user's, whose translation may be any."""
        if not (self.keeps_names and self.is_translation):
            return []
        if (self.source, self.target) != ("zh", "en"):
            return []
        taken = {place for fact in self.facts for place in range(fact.start, fact.end)}
        names = (n for n in sure_names(self.text) if taken.isdisjoint(range(n.start, n.end)))
        return list({name.characters: name for name in names}.values())

    def lost_names(self, output: str) -> list[Name]:
        return [name for name in self._names if not name.is_in(output)]

    def owed_after(self, first: str) -> list[Fact]:
        """The phrases of a second search. Each narrows the beam, so figures come before names."""
        lost = [] if self.faults(first) else self.lost_names(first)
        return [*self.facts, *(Fact(n.start, n.end, "name", (n.spelling,)) for n in lost)]

    def shortfall(self, output: str) -> Shortfall:
        return Shortfall(len(self.faults(output)), len(self.lost_names(output)))

    def faultless_first(self, found: list[tuple[str, T]]) -> tuple[list[tuple[str, T]], Shortfall]:
        """The outputs, led by the first that falls least short, and how short that falls."""
        best, least = 0, self.shortfall(found[0][0])
        for place, (output, _) in enumerate(found[1:], 1):
            if not any(least):
                break
            if (own := self.shortfall(output)) < least:
                best, least = place, own
        return [found[best], *found[:best], *found[best + 1 :]], least

    def forced(self, first: str, second: str) -> Forced | None:
        """The first figure, or else name, that only the second of two translations has."""
        for fact in self.facts:
            is_figure = fact.required and fact.kind in ("quantity", "magnitude", "weekday")
            if is_figure and self._has(second, fact) and not self._has(first, fact):
                written = next((r for r in fact.renderings if r in second), fact.renderings[0])
                return Forced("number", written)
        for name in self._names:
            if name.is_in(second) and not name.is_in(first):
                return Forced("name", name.spelling)
        return None

    def tidied(self, output: str) -> str:
        """Without the slips of a small model that rules can mend, such as a doubled word."""
        output = without_stutters(output, self._calls_for)
        if (self.source, self.target) == ("zh", "en"):
            if self.keeps_names:
                output = with_names_as_given(output, self.text, self.terms)
            output = with_articles_agreeing(with_yuan_for_dollars(output, self.text))
        opening = _SMALL_OPENING.match(output)
        is_whole = self.text.endswith("。") or len(self.text) >= _SHORTEST_HEADLINE
        is_sentence = (self.source, self.target) == ("zh", "en") and is_whole
        if opening and is_sentence and not self._calls_for(opening[0]):
            return output[0].upper() + output[1:]
        return output

    def _calls_for(self, phrase: str) -> bool:
        hints = find_hints(self.text, self.source, self.target)
        given = (self.text, *(t.text for t in self.terms), *(hint.translation for hint in hints))
        return any(phrase.lower() in each.lower() for each in given)

    def faults(self, output: str) -> list[str]:
        """What is missing from the output, or is in it without a source."""
        found = []
        if self.is_translation:
            required = (fact for fact in self.facts if fact.required)
            found += [fact.renderings[0] for fact in required if not self._has(output, fact)]
        if not self.knows_numbers:
            return found
        output, text = PLACEHOLDER.sub(" ", output), PLACEHOLDER.sub(" ", self.text)
        if self.keeps_latin_for_names:
            found += self._misspelled_names(output)
        found += self._figures_of_its_own(output)
        pair = Pair(output, text, is_translation=self.is_translation)
        return found + [each.detail for each in number_warnings(pair)]

    def _has(self, output: str, fact: Fact) -> bool:
        if fact.kind == "term":
            return fold(fact.renderings[0]).replace(" ", "") in fold(output).replace(" ", "")
        if fact.kind == "weekday":
            days = (weekday_names(day, self.target) for _, _, day in find_weekdays(output))
            return fact.renderings in days
        if fact.kind == "magnitude":
            return magnitudes(fact.renderings[0]) <= magnitudes(output)
        if fact.kind == "name":
            whole_word = rf"(?<![A-Za-z]){re.escape(fact.renderings[0])}(?!\d|[A-RT-Za-rt-z])"
            return bool(re.search(whole_word, output))
        written, rendering = self.text[fact.start : fact.end], fact.renderings[0]
        stated = _values(output)
        if not (_values(rendering) <= stated or _values(written) <= stated):
            return False
        if not _months(rendering) <= _months(output):
            return False
        if fact.is_negative and not _NEGATIVE.search(output):
            return False
        if fact.unit == PERCENT or "%" in rendering:
            return bool(re.search(r"[%％成折]|per ?cent|百分", output))
        if fact.unit:
            return names_unit(output, fact.unit)
        named = currencies_in(rendering)
        return not named or not named.isdisjoint(currencies_in(output, f"{output}\n{self.text}"))

    def _figures_of_its_own(self, output: str) -> Iterator[str]:
        """A translation's digits are left to the checker, which knows more of their conversions."""
        known = _values(self.text).union(*(_values(f.renderings[0]) for f in self.facts))
        for numeral in find_all_numerals(output):
            readings = set(map(_rounded, (numeral.value, *numeral.others)))
            counts = numeral.scale >= _NO_IDIOM if numeral.in_words else not self.is_translation
            if counts and not readings & known:
                yield output[numeral.start : numeral.end]

    def _misspelled_names(self, output: str) -> Iterator[str]:
        """Chinese has its own uses for short abbreviations, such as AI and App."""
        renderings = " ".join(fact.renderings[0] for fact in self.facts)
        known = set(_LATIN_WORD.findall(f"{self.text} {renderings}".lower()))
        for word in _LATIN_WORD.findall(output):
            is_known = word.lower() in known or f"{word.lower()}s" in known
            if not is_known and len(word) > 3:
                yield word


def _values(text: str) -> set[float]:
    numerals = list(find_all_numerals(text))
    values = {_rounded(value) for each in numerals for value in (each.value, *each.others)}
    return values | _months(text)


def _months(text: str) -> set[int]:
    months = {_MONTH_NUMBERS[name] for name in _MONTH.findall(text)}
    for numeral in find_all_numerals(text):
        if text[numeral.end : numeral.end + 2].lstrip().startswith("月"):
            months.add(int(numeral.value))
    return months


def _rounded(value: float) -> float:
    """Without the error of multiplying by a scale."""
    return float(f"{value:.13g}")
