"""Counting what translators do with each word of the dictionary."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ncls_cli.checking.alignment import align
from ncls_cli.checking.negators import ENGLISH_NEGATOR, NEGATING_CHARACTER, phrase_key
from ncls_cli.text.dictionary import Dictionary, Entry

# A rare word's links were learned from the very pairs that are counted, so they flatter it.
_IMAGINED_PAIRS = 4
_CAPITALIZED, _EXCUSED_PAIRS = 0.7, 2  # how often English must have a capital for a Chinese name
_FEWEST_PHRASES, _OF_ENGLISH_NEGATORS = 3, 0.92
_NEGATIVE_PRIOR = 0.4  # for a Chinese word that is spelled with a negation


def with_habits(
    entries: Mapping[str, Entry], dictionary: Dictionary, pairs: Iterable[tuple[str, str]]
) -> dict[str, Entry]:
    """Fill in each word's reliability, negativity and `is_name`, from Chinese-English pairs."""
    met, linked, capitalized, alone, negated = (Counter[str]() for _ in range(5))
    for pair in pairs:
        chinese, english = align(*pair, dictionary)
        for side in (chinese, english):
            met.update({word.key for word in side.words})
            linked.update({word.key for word in side.words if word.links})
        capitals = {word for word in english.words if english.text[word.start].isupper()}
        capitalized.update({w.key for w in chinese.words if not capitals.isdisjoint(w.links)})
        spelled = {w.key for w in chinese.words if NEGATING_CHARACTER.search(w.key)}
        negators = [word for word in english.words if ENGLISH_NEGATOR.fullmatch(word.form)]
        is_negative = bool(negators)
        phrases = {phrase_key(w, chinese) for w in chinese.words if w.key in spelled}
        if len(spelled) == 1:
            alone.update(phrases)
            negated.update(phrases if is_negative else ())
        if len(negators) == 1:
            alone[phrase_key(negators[0], english)] += 1
            negated[phrase_key(negators[0], english)] += bool(spelled)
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
        is_name = entry.is_name
        if entry.stems:  # a list of names has 公司 and 成功 too, so use decides
            is_name = is_name and capitalized[key] >= _CAPITALIZED * (met[key] - _EXCUSED_PAIRS)
        found[key] = entry._replace(
            is_name=is_name,
            reliability=(linked[key] + _IMAGINED_PAIRS / 3) / (met[key] + _IMAGINED_PAIRS),
            negativity=(negated[key] + prior * _IMAGINED_PAIRS) / (alone[key] + _IMAGINED_PAIRS),
        )
    for key, count in alone.items():
        if "+" in key and count >= _FEWEST_PHRASES:
            negator = key.partition("+")[0]
            prior = (
                _OF_ENGLISH_NEGATORS
                if negator.isascii()
                else found.get(negator, Entry()).negativity
            )
            share = (negated[key] + prior * _IMAGINED_PAIRS) / (count + _IMAGINED_PAIRS)
            if abs(share - prior) > 0.05:
                found[key] = Entry(negativity=share)
    return found
