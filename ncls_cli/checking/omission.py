"""Clauses of a source that its translation has lost.

A word with no translation in the output is evidence of a loss, the more so the more reliably
translators render it. A word that has one is evidence against. The run of words with the most
evidence is doubted, if the output is also short. A logistic regression weighs the two, and
benchmarks/fit_checks.py fits it.
"""

import math
from typing import NamedTuple

from ncls_cli.checking.alignment import Side, Word
from ncls_cli.checking.doubt import Doubt


class OmissionSigns(NamedTuple):
    shortness: float  # the logarithm of the source's length over the output's
    fewer_words: float  # likewise, of their numbers of content words
    evidence: float  # the square root of that of the run
    freedom: float  # the share of the output that translates nothing, as a paraphrase does
    length: float  # the logarithm of the source's, since a long one has some run by chance
    constant: float = 1


_WEIGHTS = OmissionSigns(5.9, 0.84, 3.7, -3.25, -2.02, -1.96)
_LEAST_SCORE = 2.0
_LONGEST_FITTED = 100  # words. The weights say nothing of longer sources.
_BY_CHANCE = 0.12  # how often a word of a lost clause has a translation in the output anyway
_FREEDOM = 0.9  # people translate more freely than the texts that the dictionary learned from
_CHARACTERS_A_WORD, _LETTERS_A_WORD = 1.45, 5


def lost_clauses(output: Side, source: Side) -> list[Doubt]:
    run, signs = likeliest_loss(output, source)
    score = sum(weight * sign for weight, sign in zip(_WEIGHTS, signs, strict=True))
    if run and score >= _LEAST_SCORE:
        return [Doubt(None, source.quote(run[0], run[-1]))]
    return []


def likeliest_loss(output: Side, source: Side) -> tuple[list[Word], OmissionSigns]:
    """A run of the source's content words, and the signs that it is lost."""
    written, stated = output.content_words, source.content_words
    evidence, run = strongest_run(stated, list(map(_evidence, stated)))
    unlinked = sum(word.entry.reliability for word in written if not word.links)
    return run, OmissionSigns(
        shortness=math.log((_length(source) + 2) / (_length(output) + 2)),
        fewer_words=math.log((len(stated) + 2) / (len(written) + 2)),
        evidence=math.sqrt(evidence),
        freedom=unlinked / (1 + sum(word.entry.reliability for word in written)),
        length=math.log(min(_length(source), _LONGEST_FITTED) + 1),
    )


def strongest_run(words: list[Word], evidence: list[float]) -> tuple[float, list[Word]]:
    """The words in a row whose evidence has the largest sum, and that sum."""
    best, span = 0.0, slice(0)
    total, first = 0.0, 0
    for place, own in enumerate(evidence):
        if total <= 0:
            total, first = 0.0, place
        total += own
        if total > best:
            best, span = total, slice(first, place + 1)
    return best, words[span]


def _length(side: Side) -> float:
    """In English words. One counts half for being a word, and half by its letters."""
    return sum(
        len(word.form) / _CHARACTERS_A_WORD
        if word.is_chinese
        else (1 + len(word.form) / _LETTERS_A_WORD) / 2
        for word in side.words
    )


def _evidence(word: Word) -> float:
    reliability = max(_BY_CHANCE, _FREEDOM * word.entry.reliability)
    if word.links:
        return math.log(_BY_CHANCE / max(reliability, 0.5))
    return math.log((1 - _BY_CHANCE) / (1 - reliability))
