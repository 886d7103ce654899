"""Negations that one text has and the other lacks.

Translators often negate by other means, or the other way round. So each negation is scored by a
logistic regression on what the other text has in its place. benchmarks/fit_checks.py fits it.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ncls_cli.checking.alignment import Side, Word
from ncls_cli.checking.doubt import Doubt
from ncls_cli.checking.negators import (
    NEGATING_CHARACTER,
    idiom_places,
    is_implicit,
    is_negative_word,
    is_plain,
)


class NegationSigns(NamedTuple):
    """What is known of one negation. All but the first lie between 0 and 1."""

    habit: float  # the log odds that a translation of this word negates
    is_translated: float  # by a word that does not negate, as 不同 is by "different"
    scope_found: float  # the share of what it negates that the other text has
    own_answer: float  # the strongest negation nearby that answers no other
    shared_answer: float  # the strongest one nearby
    far_answer: float  # the strongest one anywhere that answers no other
    negative_scope: float  # the strongest one that translates what it negates
    plain_answer: float  # whether the other text has any plain negation
    constant: float = 1


_WEIGHTS = NegationSigns(0.74, -1.17, 1.18, -3.72, 0.64, -1.61, -0.94, -0.94, 0.64)
_LEAST_IF_LOST, _LEAST_IF_ADDED = 0.25, 2.0  # scores, for about 1.5% and 0.3% of false alarms
_LEAST_NEGATIVITY, _LEAST_IF_IMPLICIT = 0.15, 0.3
_OF_ENGLISH_NEGATORS = 0.92  # their negativity
_SCOPE = 3  # content words after a negation
_REACH = 4  # words between a negation and what it negates, across a comma
_WINDOW = 60  # words on either side, beyond which a long text is not searched


def negation_doubts(output: Side, source: Side, is_translation: bool) -> Iterator[Doubt]:
    for side, other in ((source, output), (output, source)):
        least = _LEAST_IF_LOST if side is source else _LEAST_IF_ADDED
        for negation, signs in negations(side, other):
            score = sum(weight * sign for weight, sign in zip(_WEIGHTS, signs, strict=True))
            scope = _scope(negation, side)
            if score < least or not (is_translation or _is_retold(negation, scope)):
                continue
            own = side.quote(negation, scope[-1] if scope else negation)
            opposite = _counterpart(scope, other)
            yield Doubt(opposite, own, "lost") if side is source else Doubt(own, opposite, "added")


def negations(side: Side, other: Side) -> Iterator[tuple[Word, NegationSigns]]:
    """Each word of one text that may negate, with the signs of whether the other has kept it."""
    found = [word for word in side.words if _may_negate(word)]
    if not found:
        return
    idioms = idiom_places(side)
    found = [word for word in found if word.start not in idioms]
    forces = _forces(other)
    answers = list(forces)
    in_reach = {word: _in_window(answers, word, side, other) for word in found}
    near = {word: _near(in_reach[word], word, side) for word in found}
    owners = _owners(near, forces)

    def strongest(words: Iterable[Word]) -> float:
        return max((forces[each] for each in words if each in forces), default=0)

    for word in found:
        scope = _scope(word, side)
        free = [each for each in in_reach[word] if owners.get(each, word) is word]
        signs = NegationSigns(
            habit=_habit(word),
            is_translated=not is_plain(word) and bool(word.links),
            scope_found=sum(bool(each.links) for each in scope) / max(1, len(scope)),
            own_answer=strongest(each for each in free if each in near[word]),
            shared_answer=strongest(near[word]),
            far_answer=strongest(free),
            negative_scope=strongest(link for each in (word, *scope[:2]) for link in each.links),
            plain_answer=any(map(is_plain, in_reach[word])),
        )
        yield word, signs


def _may_negate(word: Word) -> bool:
    if word.is_chinese:
        is_spelled_so = bool(NEGATING_CHARACTER.search(word.form))
        return is_spelled_so and word.entry.negativity >= _LEAST_NEGATIVITY
    if is_plain(word):
        return True
    return word.entry.negativity >= _LEAST_IF_IMPLICIT and is_negative_word(word)


def _habit(word: Word) -> float:
    is_english_negator = is_plain(word) and not word.is_chinese
    negativity = _OF_ENGLISH_NEGATORS if is_english_negator else word.entry.negativity
    return math.log((negativity + 0.03) / (1.03 - negativity))


def _forces(side: Side) -> dict[Word, float]:
    """The words that can stand for a negation, each with how well it can."""
    forces, idioms = {}, idiom_places(side)
    for word in side.words:
        force = min(1.0, 1.5 * (word.entry.negativity - (0 if word.is_chinese else 0.15)))
        if is_plain(word):
            force = 1.0
        elif NEGATING_CHARACTER.search(word.form) or is_implicit(word):
            force = max(force, 0.5)
        if force > 0.15:
            forces[word] = force / 2 if word.start in idioms else force
    return forces


def _anchors(negation: Word, side: Side) -> list[Word]:
    """The other text's words for what is negated."""
    words = _scope(negation, side)
    if not is_plain(negation):
        words.append(negation)
    if not any(word.links for word in words):  # then what stands before it must serve
        words = side.words[max(0, negation.place - _SCOPE) : negation.place]
    return [link for word in words for link in word.links]


def _in_window(answers: list[Word], negation: Word, side: Side, other: Side) -> list[Word]:
    """Those around the same point of the text, and around the anchors."""
    points = [negation.place * len(other.words) // len(side.words)]
    points += [anchor.place for anchor in _anchors(negation, side)]
    places: set[int] = set()
    for point in points:
        ends = (point - _WINDOW, point + _WINDOW)
        places.update(range(*(bisect_left(answers, e, key=lambda w: w.place) for e in ends)))
    return [answers[place] for place in sorted(places)]


def _near(answers: list[Word], negation: Word, side: Side) -> dict[Word, int]:
    """Those that could negate the same thing, each with its distance from it."""
    anchors = _anchors(negation, side)
    clauses = {anchor.clause for anchor in anchors}
    distances = {
        answer: min((abs(answer.place - each.place) for each in anchors), default=_REACH)
        for answer in answers
    }
    return {each: far for each, far in distances.items() if far <= _REACH or each.clause in clauses}


def _owners(near: dict[Word, dict[Word, int]], forces: dict[Word, float]) -> dict[Word, Word]:
    """By answer, its negation. The plainest and nearest are paired first."""
    fits = [(negation, answer) for negation, answers in near.items() for answer in answers]
    fits.sort(key=lambda fit: (-forces[fit[1]], not is_plain(fit[0]), near[fit[0]][fit[1]]))
    owners: dict[Word, Word] = {}
    answered = set()
    for negation, answer in fits:
        if negation not in answered and answer not in owners:
            owners[answer] = negation
            answered.add(negation)
    return owners


def _is_retold(negation: Word, scope: list[Word]) -> bool:
    """A summary may leave a negation out, with what it negates. Here it has kept the latter."""
    if len(scope) < 2 or not is_plain(negation):
        return False
    return bool(set.intersection(*({link.clause for link in word.links} for word in scope)))


def _scope(negation: Word, side: Side) -> list[Word]:
    place = negation.place + 1
    following = side.words[place : place + 2 * _SCOPE]
    return [w for w in following if w.clause == negation.clause and w.is_content][:_SCOPE]


def _counterpart(scope: list[Word], other: Side) -> str | None:
    """The other text's words for what is negated."""
    links = [word.links[0] for word in scope if word.links]
    links = sorted((w for w in links if w.clause == links[0].clause), key=lambda w: w.start)
    return other.quote(links[0], links[-1]) if links else None
