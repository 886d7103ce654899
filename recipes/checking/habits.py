"""Counting what translators do with each word of the dictionary."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ncls_cli.checking.alignment import align
from ncls_cli.checking.negators import ENGLISH_NEGATOR, NEGATING_CHARACTER
from ncls_cli.text.dictionary import Dictionary, Entry

# A rare word's links were learned from the very pairs that are counted, so they flatter it.
_IMAGINED_PAIRS = 4
_NEGATIVE_PRIOR = 0.4  # for a Chinese word that is spelled with a negation


def with_habits(
    entries: Mapping[str, Entry], dictionary: Dictionary, pairs: Iterable[tuple[str, str]]
) -> dict[str, Entry]:
    """Fill in each word's reliability and negativity, from pairs of Chinese and English."""
    met, linked, alone, negated = (Counter[str]() for _ in range(4))
    for pair in pairs:
        chinese, english = align(*pair, dictionary)
        for side in (chinese, english):
            met.update({word.key for word in side.words})
            linked.update({word.key for word in side.words if word.links})
        spelled = {word.key for word in chinese.words if NEGATING_CHARACTER.search(word.key)}
        is_negative = any(ENGLISH_NEGATOR.fullmatch(word.form) for word in english.words)
        if len(spelled) < 2:
            suspects = spelled or {word.key for word in chinese.words}
            alone.update(suspects)
            if is_negative:
                negated.update(suspects)
        if not is_negative:
            suspects = {word.key for word in english.words}
            alone.update(suspects)
            if any(key[0] in "不没无未" for key in spelled):
                negated.update(suspects)
    found = {}
    for key, entry in entries.items():
        prior = _NEGATIVE_PRIOR if NEGATING_CHARACTER.search(key) else 0
        found[key] = entry._replace(
            reliability=(linked[key] + _IMAGINED_PAIRS / 3) / (met[key] + _IMAGINED_PAIRS),
            negativity=(negated[key] + prior * _IMAGINED_PAIRS) / (alone[key] + _IMAGINED_PAIRS),
        )
    return found
