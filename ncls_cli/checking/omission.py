"""Clauses of a source that its translation has lost.

A word with no translation in the output is evidence of a loss, the more so the more reliably
translators render it. A word that has one is evidence against. The clauses in a row with the most
evidence are doubted, if the output is also short enough to have lost them.
"""

import math

from ncls_cli.checking.alignment import Side, Word
from ncls_cli.checking.doubt import Doubt
from ncls_cli.text.script import length_in_words

_BY_CHANCE = 0.12  # how often a word of a lost clause has a translation in the output anyway
_FREEDOM = 0.9  # people translate more freely than the texts that the dictionary learned from
_FOR_SHORTNESS, _LEAST_EVIDENCE = 8.0, 9.0


def lost_clauses(output: Side, source: Side) -> list[Doubt]:
    evidence, first, last = best_run(source)
    if first and last and evidence + _FOR_SHORTNESS * shortness(output, source) >= _LEAST_EVIDENCE:
        return [Doubt(None, source.quote(first, last))]
    return []


def shortness(output: Side, source: Side) -> float:
    return math.log((_length(source) + 2) / (_length(output) + 2))


def _length(side: Side) -> float:
    return length_in_words(side.text)


def best_run(side: Side) -> tuple[float, Word | None, Word | None]:
    best: tuple[float, Word | None, Word | None] = (0.0, None, None)
    total, first = 0.0, None
    for word in side.words:
        if not word.is_content:
            continue
        if total <= 0:
            total, first = 0.0, word
        total += _evidence(word)
        if total > best[0]:
            best = total, first, word
    return best


def _evidence(word: Word) -> float:
    reliability = max(_BY_CHANCE, _FREEDOM * word.entry.reliability)
    if word.links:
        return math.log(_BY_CHANCE / max(reliability, 0.5))
    return math.log((1 - _BY_CHANCE) / (1 - reliability))
