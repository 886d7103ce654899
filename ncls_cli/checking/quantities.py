"""Which of an output's quantities, dates and percentages differ from its source's.

The output is read narrowly, for what it surely claims. The source is read widely, for all that a
translator might fairly make of it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property

from ncls_cli.checking.conflicts import conflict, misdated
from ncls_cli.checking.doubt import Doubt
from ncls_cli.checking.figures import Quantity, read_quantities
from ncls_cli.text.measures import are_one_unit, conversions
from ncls_cli.text.numerals import find_numerals
from ncls_cli.text.script import has_han
from ncls_cli.text.vague_amounts import find_vague_amounts, magnitudes
from ncls_cli.text.weekdays import find_weekdays

# Words that are spelled with a numeral, and count nothing.
_IDIOM = re.compile(
    "(?<![一二三四五六七八九十百千万零第])(?:一[些起直定样般切旦致再边面下系律向行]"
    "|一点(?![一二三四五六七八九零钟半整])|十[分足](?![钟之]))"
    "|(?<=[统唯同这那进])一|(?<=[言声烟])四(?=起)|(?<=百分之)百|三元(?=[锂材电])"
)
_FRACTION = re.compile(
    r"(?i)\b(?:a|one|two|three|four|nine|\d)[ -](?:(?:third|quarter|fifth|tenth)s?"
    r"|(?:in|out of) (?:three|four|five|ten|10))\b"
    r"|[三四五十]分之[一二三四九]"
)
_ONE = r"\b(?:an?|single|once|only|last|past|next|annual|daily|per)\b|首|每|单[一个]|元[旦月]|冠军"
_TWO = r"\b(?:both|pair|couple|twice|doubl\w+|twins?|duo|dual|bi\w+ly|again)\b|[双俩倍]|亚军|翻番"
# The numbers that a translator may write for a word of the source.
_IMPLIED = {
    _ONE: (1,),
    _TWO: (2,),
    r"\b(?:trio|tripl\w+|trebl\w+|thrice|hat-trick)\b|季军": (3,),
    r"\b(?:half|halves|halved)\b|半": (0.5, 50, 30, 6, 2),
    r"\bquarter|刻": (0.25, 25, 15, 45, 4),
    r"\bdecades?\b": (10,),
    r"\d0['’]?s\b|上个?世纪": (20,),
    r"national day|singles'? ?’? day": (11,),
    r"\bdoubl|\btwice|翻一?番": (1, 100),
    r"\bcentur(?:y|ies)\b|世纪": (100,),
    r"\bfortnight|\b(?:two|2)[ -]weeks?|两周": (2, 14),
    r"\b(?:noon|midday|midnight)\b|中午|午夜|零点": (12, 0, 24),
    r"\bround.the.clock|全天": (24,),
    r"coronavirus|covid|新冠|冠状病毒|疫情": (19, 2019),
}
_IMPLIED_PATTERNS = [(re.compile(pattern, re.I), values) for pattern, values in _IMPLIED.items()]
_MOST_PAIRED = 30  # in a text with more numbers, some are always repeated and some left out
_UNHEDGED_ERROR, _HEDGED_ERROR = 0.05, 0.2
_CONVERSION_ERROR = 0.06
_LEAST_SCALE = 1e6
_IN_A_NAME = re.compile("[A-Za-z]-?$")  # as in COVID-19, which Chinese names without a number


class _Text:
    """A text's quantities, and what they may support."""

    def __init__(self, text: str) -> None:
        self.text = text
        literal = _IDIOM.sub(lambda idiom: " " * len(idiom[0]), text)
        self.quantities = read_quantities(literal)
        self.claims = [each for each in self.quantities if each.is_claim]

    def quote(self, quantity: Quantity) -> str:
        return self.text[quantity.start : quantity.end]

    def supports(self, claim: Quantity) -> bool:
        if _is_supported(claim, self._stated[claim.percent]):
            return True
        # That seldom fails, so the slower readings wait until here.
        if _is_supported(claim, self._implied[claim.percent], may_round=False):
            return True
        return self.converts_to(claim)

    def partners(self, claim: Quantity) -> list[Quantity]:
        """Those that have the claim's value."""
        same = [each for value in claim.values for each in self._by_value.get(value, ())]
        if same or len(self.quantities) > _MOST_PAIRED:
            return same
        return [each for each in self.quantities if _is_supported(claim, sorted(each.values))]

    def converts_to(self, claim: Quantity) -> bool:
        return any(_is_converted(claim, each) for each in self._with_units)

    @cached_property
    def _with_units(self) -> list[Quantity]:
        return list({(q.value, q.unit): q for q in self.quantities if q.unit}.values())

    @cached_property
    def _by_value(self) -> dict[float, list[Quantity]]:
        found: dict[float, list[Quantity]] = {}
        for quantity in self.quantities:
            for value in quantity.values:
                found.setdefault(value, []).append(quantity)
        return found

    @cached_property
    def _stated(self) -> dict[bool, list[float]]:
        """For a claim that is a percentage, and for one that is not."""
        shares = _shares(self.text, self.quantities)
        return {True: sorted(shares), False: sorted(shares.union(self._by_value))}

    @cached_property
    def _implied(self) -> dict[bool, list[float]]:
        implied = {
            v for pattern, own in _IMPLIED_PATTERNS if pattern.search(self.text) for v in own
        }
        return {True: sorted(implied & {25, 50}), False: sorted(implied | _derived(self.text))}


def unstated(output: str, source: str) -> list[str]:
    """The output's numbers and weekdays that the source does not give, as the output has them."""
    return [doubt.span for doubt in number_doubts(output, source) if doubt.span]


def number_doubts(
    output: str, source: str, is_whole: bool = False, is_translation: bool = False
) -> list[Doubt]:
    """`is_whole` says that the output seems to tell all that the source does.

    With `is_translation` that is certain, so a number that it lacks is a doubt too, with no span.
    """
    written, stated = _Text(output), _Text(source)
    in_words = list(_wrong_magnitudes(output, source)) or list(_inflated(written, stated))
    in_words += _wrong_weekdays(output, source)
    if not written.claims and not is_translation:
        return in_words
    wrong = [claim for claim in written.claims if not stated.supports(claim)]
    doubts = list(misdated(output, source))
    if is_whole and not wrong and not doubts:
        wrong = _in_place_of_another(written, stated)
    lost = _lost(written, stated, wrong) if wrong or is_translation else []
    for claim in written.claims:
        if len(doubts) > _MOST_PAIRED:  # more than a reader is shown
            break
        if claim in wrong:
            original = _original(claim, lost, is_translation)
            expected = stated.quote(original) if original else None
            lost = [each for each in lost if each is not original]
            doubts.append(Doubt(written.quote(claim), expected))
        elif partners := stated.partners(claim):
            differs = all(conflict(claim, each, output, source) for each in partners)
            if differs and not stated.converts_to(claim):
                doubts.append(Doubt(written.quote(claim), stated.quote(partners[0])))
    if is_translation:
        doubts += [Doubt(None, stated.quote(each)) for each in lost if _must_be_kept(each, source)]
    return _without_parts([*doubts, *in_words])


def _inflated(written: _Text, stated: _Text) -> Iterator[Doubt]:
    """A "billion" with no figure, where no number of a Chinese source is even a tenth of that."""
    scales = [
        each
        for each in written.quantities
        if not each.is_claim and each.value >= _LEAST_SCALE and written.quote(each).isascii()
    ]
    if not scales or not has_han(stated.text) or "兆" in stated.text:  # a million or a trillion
        return
    largest = max((value for each in stated.quantities for value in each.values), default=0)
    for scale in scales:
        if 10 * largest < scale.value:
            yield Doubt(written.quote(scale))


def _without_parts(doubts: list[Doubt]) -> list[Doubt]:
    """The month of a date that is in doubt needs no warning of its own."""
    distinct = list(dict.fromkeys(doubts))
    dates = [doubt for doubt in distinct if doubt.reason == "date"]

    def is_part(doubt: Doubt, date: Doubt) -> bool:
        if doubt.span:
            return doubt is not date and doubt.span in (date.span or "")
        return (doubt.expected or "") in (date.expected or "")

    return [doubt for doubt in distinct if not any(is_part(doubt, date) for date in dates)]


def _lost(written: _Text, stated: _Text, wrong: list[Quantity]) -> list[Quantity]:
    """The source's numbers that nothing in the output stands for."""
    doubted = set(wrong)
    kept = {
        partner
        for claim in written.claims
        if claim not in doubted
        for partner in stated.partners(claim)
    }
    return [each for each in stated.claims if each not in kept and not written.supports(each)]


def _must_be_kept(quantity: Quantity, source: str) -> bool:
    """A translator may fairly drop a small count, as when "the three men" become 他们."""
    if quantity.in_words and not (quantity.unit or quantity.is_month or quantity.percent):
        return quantity.value > 20
    is_in_a_name = _IN_A_NAME.search(source, max(0, quantity.start - 2), quantity.start)
    return not is_in_a_name and not source.startswith("D", quantity.end)  # 3D is 三维


def _original(claim: Quantity, lost: list[Quantity], is_translation: bool) -> Quantity | None:
    """The number that a wrong one most likely stands for. A summary's must be beyond doubt."""

    def is_alike(other: Quantity) -> bool:
        return are_one_unit(claim.unit, other.unit) and _kind(claim) == _kind(other)

    def likeness(other: Quantity) -> float:
        return SequenceMatcher(None, f"{claim.value:.0f}", f"{other.value:.0f}").ratio()

    alike = list(filter(is_alike, lost))
    if is_translation:
        only = lost[0] if len(lost) == 1 else None
        return max(alike[:_MOST_PAIRED], key=likeness, default=only)
    if len(alike) != 1:
        return None
    is_the_only_amount = bool(claim.unit) and not claim.percent
    return alike[0] if is_the_only_amount or likeness(alike[0]) >= 0.5 else None


def _kind(quantity: Quantity) -> str:
    if quantity.is_month:
        return "month"
    if quantity.percent:
        return "share"
    return "year" if quantity.exact and 1500 <= quantity.value <= 2100 else "amount"


def _in_place_of_another(written: _Text, stated: _Text) -> list[Quantity]:
    """A translation that lacks one of its source's figures, and has another once too often."""
    if len(stated.quantities) > _MOST_PAIRED:
        return []
    spare, surplus = sorted(stated.quantities, key=lambda each: not each.is_claim), []
    for each in sorted(written.quantities, key=lambda each: (not each.is_claim, len(each.values))):
        close = [one for one in spare if _is_supported(each, sorted(one.values))]
        exact = [one for one in close if one.values & each.values]
        partner = next(iter(exact or close), None)
        if partner:
            spare.remove(partner)
        if each.is_claim and not (partner and partner.is_claim) and not each.in_words:
            surplus.append(each)
    used = set[float]().union(*(each.values for each in written.quantities))
    lacking = any(
        each.is_claim and not each.values & used and not written.converts_to(each) for each in spare
    )
    return surplus if lacking else []


def _shares(source: str, stated: list[Quantity]) -> set[float]:
    """Percentages, and the fractions that may be told as one."""
    shares = {value for each in stated if each.percent for value in each.values}
    for match in _FRACTION.finditer(source):
        numbers = [
            numeral.value for numeral in find_numerals(match[0].replace("quarter", "fourth"))
        ]
        if any(numbers):
            shares.add(100 * (min(numbers) if len(numbers) > 1 else 1) / max(numbers))
    return shares


def _derived(source: str) -> set[float]:
    """The same amounts in another unit, and the parts of a time or a date that is one figure."""
    values: set[float] = set()
    for numeral in find_numerals(source):
        value, after = numeral.value, source[numeral.end : numeral.end + 18].lower()
        if re.match(r"[ -]centur|个?多?世纪|(?:st|nd|rd|th)[ -]centur", after):
            values |= {100 * value, 100 * (value - 1)}
        if re.match(r"[ -]and[ -]a[ -]half|\D{0,2}半", after):
            values.add(value + 0.5)
        if not numeral.in_words:
            written = source[numeral.start : numeral.end]
            if re.fullmatch(r"\d\d?\.\d\d?", written):  # 7.30 may be a time or a date
                values.update(map(float, written.split(".")))
            if len(written) == 4 and written.isdigit():
                values.add(value % 100)
                if re.match(r" ?(?:gmt|bst|h)", after):  # 1430 GMT
                    values.add(value // 100)
    return values


def _is_supported(claim: Quantity, known: list[float], may_round: bool = True) -> bool:
    for value in claim.values:
        place = bisect_left(known, value)
        for near in known[max(0, place - 1) : place + 1]:
            if abs(near - value) <= 1e-9 * value:
                return True
            if may_round and not claim.exact and _rounds_to(near, value, claim.hedged):
                return True
    return False


def _rounds_to(stated: float, claimed: float, hedged: bool) -> bool:
    """6.98 billion may be called 7 billion, and 4,012 may be called over 4,000."""
    unit, error = _last_place(claimed), abs(stated - claimed)
    if unit <= _last_place(stated):
        return False
    if hedged:
        return error < unit and error <= _HEDGED_ERROR * stated
    small_count = stated < 100 and stated % 1 == 0
    close = error <= _UNHEDGED_ERROR * stated or stated % 1 > 0
    return error <= unit / 2 * (1 + 1e-9) and close and not small_count


def _last_place(value: float) -> float:
    """Of its last digit that is not zero: 100 for 4,300."""
    mantissa, _, exponent = f"{value:.11e}".partition("e")
    return 10.0 ** (int(exponent) - len(mantissa.rstrip("0").partition(".")[2]))


def _is_converted(claim: Quantity, other: Quantity) -> bool:
    """30 miles may be told as 48 km."""
    if not claim.unit:
        return False
    values = conversions(other.value, other.unit, claim.unit)
    return any(abs(value - claim.value) <= _CONVERSION_ERROR * abs(value) for value in values)


def _wrong_magnitudes(output: str, source: str) -> Iterator[Doubt]:
    """Such as "tens of thousands", in place of the source's 数十万."""
    if written := list(find_vague_amounts(output)):
        given, kept = magnitudes(source), magnitudes(output)
        lost = [each for each in find_vague_amounts(source) if each.power not in kept]
        for start, end, power in written:
            if lost and power not in given:
                original = min(lost, key=lambda each: abs(each.power - power))
                yield Doubt(output[start:end], source[original.start : original.end])


def _wrong_weekdays(output: str, source: str) -> Iterator[Doubt]:
    if written := _weekdays(output):
        given = _weekdays(source)
        lost = [text for day, text in given.items() if day not in written]
        for day, text in written.items():
            if day not in given:
                yield Doubt(text, lost[0] if len(lost) == 1 else None)


def _weekdays(text: str) -> dict[int, str]:
    return {day: text[start:end] for start, end, day in find_weekdays(text)}
