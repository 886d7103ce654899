"""What a translation must carry over from its source, and how each such fact may be written."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ncls_cli.constraints.durations import find_durations
from ncls_cli.constraints.units import unit_at, with_unit
from ncls_cli.hints.finding import quantity_hints
from ncls_cli.hints.hint import Hint, without_overlaps
from ncls_cli.hints.names import listed_names
from ncls_cli.text.chinese import simplified_in_place
from ncls_cli.text.measure_table import Unit
from ncls_cli.text.placeholders import PLACEHOLDER, Span
from ncls_cli.text.rare_numerals import in_ordinary_numerals
from ncls_cli.text.script import has_han
from ncls_cli.text.vague_amounts import find_vague_amounts, vague_amount_names
from ncls_cli.text.weekdays import find_weekdays, weekday_names

Kind = Literal["quantity", "magnitude", "weekday", "name", "term"]

# Also a score, a range, a clock time, a fraction or a version.
_FIGURE = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:[.:/–-]\d+(?:,\d{3}(?!\d))*)*")
_NUMBER = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")
_MINUS = re.compile(r"(?:(?<![A-Za-z\d%)）.-])[-−](?=$)|\bminus |零下|(?<![胜抱辜欺肩担背])负)$")
_COUNTED = re.compile("[年个名人家岁天次位项条种件起场所座台辆]|分钟|小时")
_BEFORE_A_VALUE = tuple("为是至到达约于了温得")
_LATIN_WORD = re.compile(
    r"(?<![A-Za-z\d])(?:[A-Za-z][A-Za-z\d]*(?:(?<=[A-Z\d])-\d+[A-Za-z]*)?(?:(?<=\d)\.\d+)*"
    r"|\d+[GKD](?![A-Za-z]))"
)
# A capital inside a word, or a digit, marks a product. But McCain is a surname, and CEOs a plural.
_PRODUCT = re.compile(r"(?!Ma?c[A-Z]|(?:De|Di|La|Le|Du|Van)[A-Z][a-z]+$)[\w-]*(?:[a-z][A-Z]|\d)")
# These have Chinese names of their own, as COVID-19 has 新冠 and Q3 has 第三季度.
_TRANSLATED = re.compile(r"(?i)covid-?19|sars.*|[QHG]\d\d?|CO2|WW\d|(?:mid|No|FY)-?\d+|PhDs?")


class Fact(NamedTuple):
    start: int
    end: int
    kind: Kind
    renderings: tuple[str, ...]  # in the target language, the usual one first
    required: bool = True  # else it may be written so, but need not be
    unit: Unit | None = None
    is_negative: bool = False


def find_facts(text: str, source: str, target: str, terms: Iterable[Span] = ()) -> list[Fact]:
    """In the order of the text. `source` and `target` are base languages.

    Numbers and names are known only in English and Chinese. Terms hold in any language.
    """
    kept = [Fact(*match.span(), "term", (match[0],)) for match in PLACEHOLDER.finditer(text)]
    kept += [Fact(term.start, term.end, "term", (term.text,)) for term in terms]
    if not {source, target} <= {"en", "zh"}:
        return _without_overlaps(kept)
    if source == "zh":
        text = simplified_in_place(text)
    if source != target:
        text = in_ordinary_numerals(text)
    if source == target:
        quantities = list(_as_they_stand(text, source))
    else:
        quantities = [_completed(text, h, source, target) for h in quantity_hints(text, source)]
        for start, end, renderings in find_durations(text, source):
            quantities.append(Fact(start, end, "quantity", renderings))
        for start, end, power in find_vague_amounts(text):
            # 数十 has many right translations, such as "scores" and "tens".
            renderings = vague_amount_names(power, target)
            quantities.append(Fact(start, end, "magnitude", renderings, required=power > 1))
    for start, end, day in find_weekdays(text):
        quantities.append(Fact(start, end, "weekday", weekday_names(day, target)))
    # The 4 of GPT-4 belongs to the name, but the C of 12°C belongs to the figure.
    names = list(_latin_names(text, source, target))
    numbered = [name for name in names if any(map(str.isdigit, name.renderings[0]))]
    # Of 0.5-0.7元, a quantity takes the end, and then the start is a figure of its own.
    figures = [*_figures(_FIGURE, text, source, target), *_figures(_NUMBER, text, source, target)]
    return _without_overlaps(kept, quantities, numbered, figures, names)


def _without_overlaps(*groups: Iterable[Fact]) -> list[Fact]:
    """Where two overlap, that of the earlier group stays."""
    by_place: dict[tuple[int, int], Fact] = {}
    for group in groups:
        for fact in group:
            by_place.setdefault((fact.start, fact.end), fact)
    apart = without_overlaps(Hint(start, end, "", True) for start, end in by_place)
    return [by_place[each.start, each.end] for each in apart]


def _as_they_stand(text: str, language: str) -> Iterator[Fact]:
    for hint in quantity_hints(text, language):
        yield Fact(hint.start, hint.end, "quantity", (text[hint.start : hint.end],))


def _figures(pattern: re.Pattern[str], text: str, source: str, target: str) -> Iterator[Fact]:
    for match in pattern.finditer(text):
        yield _completed(text, Hint(*match.span(), match[0], True), source, target)


def _completed(text: str, hint: Hint, source: str, target: str) -> Fact:
    """A number with the sign before it and the unit after it."""
    start, end, renderings = hint.start, hint.end, [hint.translation]
    unit = None
    if found := unit_at(text, end, source):
        unit, end = found
        renderings = with_unit(hint.translation, unit, target)
    minus = _MINUS.search(text, max(0, start - 6), start)
    if minus and minus[0] == "-" and hint.translation.isdigit() and not unit:
        before = text[: minus.start()]
        if not before or (has_han(before[-1]) and not before.endswith(_BEFORE_A_VALUE)):
            minus = None  # a list's dash, or the hyphen of a name such as 歼-20
    if minus:
        start = minus.start()
        signs = ("-", "零下", "负") if target == "zh" else ("-", "minus ")
        renderings = [sign + each for sign in signs for each in renderings]
    # 一月 may be "one month", and a numeral in characters with no unit may be part of an idiom.
    counts = hint.translation.isdigit() and (source == "en" or bool(_COUNTED.match(text, end)))
    is_sure = hint.certain or unit is not None or counts or _is_an_amount(hint.translation)
    return Fact(start, end, "quantity", tuple(renderings), is_sure, unit, bool(minus))


def _is_an_amount(rendering: str) -> bool:
    digits = re.sub(r"[\d,.]", "", rendering)
    return bool(re.search(r"\d", rendering)) and (bool(digits) or len(rendering) > 2)


def _latin_names(text: str, source: str, target: str) -> Iterator[Fact]:
    """Chinese writes a name in Latin letters on purpose. In English, most names have a translation.

    Every other capitalised word is listed too, since a translation may choose to keep it.
    """
    for match in _LATIN_WORD.finditer(text):
        word = match[0]
        has_a_digit = any(map(str.isdigit, word))
        if word.islower() and not has_a_digit:
            continue
        is_product = bool(_PRODUCT.match(word)) and not _TRANSLATED.fullmatch(word)
        if source == "en" and is_product and not has_a_digit:
            is_product = word not in listed_names("en").translations
        if target == "zh" or is_product or has_a_digit:
            yield Fact(*match.span(), "name", (word,), required=is_product)
