"""Negations that one text has and the other lacks."""

import re
from collections.abc import Iterator

from ncls_cli.checking.alignment import Side, Word
from ncls_cli.checking.doubt import Doubt
from ncls_cli.checking.negators import ENGLISH_NEGATOR, NEGATING_CHARACTER

_SURE = 0.5  # the negativity of a Chinese word that is a negation
# Other words that may take a negation's place, as in "too dear to buy" and 买不起.
_IMPLICIT = re.compile(
    r"(?:un(?!der|i[toqfv])|non|dis(?![ct]|pl)|mis[^s]|i[nm](?=\w+[ai]bl)|ir+e|ille|anti)\w{3,}|\w{3,}less\w*"
    r"|in(?:adeq|suff|effe|acti|corr|cons|comp|acc|appr|valid|depen|nocen|ferior)\w*"
    r"|yet|too|out|outside|off|nor|little|few|hardly|barely|scarcely|rarely|seldom|less|free|only|instead|rather|unless"
    r"|(?:fail|lack|refus|den[iy]|declin|reject|prevent|avoid|stop|ignor|miss|absen|ban|forbid"
    r"|prohibit|remain|exclu|doubt|wrong|poor|bad|hard|difficult|short|regardless|suspen|los[est]|zero)\w{0,5}"
    r"|.*[禁拒难缺免欠差才仅只少失止停避防乏否绝罕鲜误错弃]+.*"
)
# A negation in form alone, as in "not only", "No. 1", "isn't it?", 不得不 and 是不是.
_IDIOM = re.compile(
    r"(?:\bnot|\b\w+n't) (?:only|just|merely|to mention|least|long|take long|help but|wait)\b"
    r"|(?:\bnot|\b\w+n't)\b(?=[^,.;]{0,80}\b(?:until|till|unless|without)\b)"
    r"|\bno(?:\.? ?\d| matter| doubt| wonder| less| sooner| more than| choice)"
    r"|\b(?:or|why|if) not\b"
    r"|\bnothing (?:but|more|short|less)|\bnone other|\b\w+n't \w+\?"
    r"|不[得能会]不|(\w)[不没]\1|前?不[仅但只光单止管论久少错过断]|无论|差不多|[对了]不起|不好意思"
)
_SCOPE = 3  # content words after a negation
_REACH = 4  # words between a negation and what it negates, across a comma


def negation_doubts(output: Side, source: Side, is_whole: bool) -> Iterator[Doubt]:
    for side, other in ((source, output), (output, source)):
        for negation in _unanswered(side, other, is_whole):
            scope = _scope(negation, side)
            own = side.quote(negation, scope[-1] if scope else negation)
            opposite = _counterpart(scope, other)
            if side is source:
                yield Doubt(opposite, own, "lost")
            else:
                yield Doubt(own, opposite, "added")


def _is_plain(word: Word) -> bool:
    if word.is_chinese:
        return word.entry.negativity >= _SURE and bool(NEGATING_CHARACTER.search(word.form))
    return bool(ENGLISH_NEGATOR.fullmatch(word.form))


def _need(word: Word) -> float:
    """How surely a translation of the word negates."""
    if word.is_chinese:
        if NEGATING_CHARACTER.search(word.form) and word.entry.negativity >= 0.3:
            return min(1.0, 1.5 * word.entry.negativity)
        return 0.0
    if _is_plain(word):
        return 1.0
    if word.entry.negativity >= 0.5 and (word.form == "without" or _IMPLICIT.fullmatch(word.form)):
        return min(1.0, 0.6 * word.entry.negativity)
    return 0.0


def _force(word: Word) -> float:
    """How well the word can stand for a negation."""
    if _is_plain(word):
        return 1.0
    force = min(1.0, 1.5 * (word.entry.negativity - (0 if word.is_chinese else 0.15)))
    if NEGATING_CHARACTER.search(word.form):
        return max(force, 0.6)
    if _IMPLICIT.fullmatch(word.form):
        return max(force, 0.6)
    return force if force > 0.15 else 0.0


def _idioms(side: Side) -> set[int]:
    return {place for idiom in _IDIOM.finditer(side.folded) for place in range(*idiom.span())}


def _unanswered(side: Side, other: Side, is_whole: bool) -> list[Word]:
    negations = [word for word in side.words if _need(word)]
    if not negations:
        return []
    idioms, other_idioms = _idioms(side), _idioms(other)
    negations = [word for word in negations if word.start not in idioms]
    answers = {word: force for word in other.words if (force := _force(word))}
    for word in answers:
        if word.start in other_idioms:
            answers[word] *= 0.5
    fits = []
    for negation in negations:
        scope = _scope(negation, side)
        anchors = [link for word in scope for link in word.links]
        if not _is_plain(negation):
            anchors += negation.links
        for answer, fit in answers.items():
            is_direct = any(link is negation or link in scope[:2] for link in answer.links)
            if is_direct and (negation in answer.links) and not _is_plain(negation):
                fit = 1.0
            if answer.links and not is_direct and not _is_plain(answer):
                fit *= 0.2
            distance = min((abs(answer.place - each.place) for each in anchors), default=_REACH)
            if distance > _REACH and not any(a.clause == answer.clause for a in anchors):
                fit *= 0.4
            fits.append((fit - distance / 1000, negation, answer))
    fits.sort(key=lambda each: -each[0])
    best: dict[Word, float] = {}
    taken = set()
    for fit, negation, answer in fits:
        if negation not in best and answer not in taken:
            best[negation] = fit
            taken.add(answer)
    for fit, negation, _ in fits:
        best[negation] = max(best.get(negation, 0), fit * 0.2)
    found = []
    for negation in negations:
        doubt = _need(negation) * (1 - best.get(negation, 0))
        if not any(word.links for word in _scope(negation, side)[:2]):
            doubt *= 0.8
        if (
            negation.is_chinese
            and len(negation.form) > 1
            and any(not _is_plain(link) for link in negation.links)
        ):
            doubt *= 0.5
        if doubt >= 0.5 and (is_whole or _is_retold(negation, side, answers)):
            found.append(negation)
    return found


def _is_retold(negation: Word, side: Side, answers: dict[Word, float]) -> bool:
    """A summary may leave a negation out, with what it negates. Here it has kept the latter."""
    scope = _scope(negation, side)
    if len(scope) < 2 or not _is_plain(negation):
        return False
    clauses = set.intersection(*({link.clause for link in word.links} for word in scope))
    return bool(clauses) and not any(answer.clause in clauses for answer in answers)


def _scope(negation: Word, side: Side) -> list[Word]:
    place = negation.place + 1
    following = side.words[place : place + 2 * _SCOPE]
    return [w for w in following if w.clause == negation.clause and w.is_content][:_SCOPE]


def _counterpart(scope: list[Word], other: Side) -> str | None:
    """The other text's words for what is negated."""
    links = [word.links[0] for word in scope if word.links]
    links = sorted((w for w in links if w.clause == links[0].clause), key=lambda w: w.start)
    return other.quote(links[0], links[-1]) if links else None
