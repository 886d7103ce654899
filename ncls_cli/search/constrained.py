"""Beam search that must write some phrases, and may write certain tokens only inside a phrase.

The beam is shared out among banks of hypotheses that have written equally many of the phrases, so
that one which has paid for a phrase does not compete with one which has yet to (Post and Vilar
2018; Hu et al. 2019). Unlike theirs, a phrase that is begun is always finished.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ncls_cli.search.beam import Ended, score_divisor
from ncls_cli.search.decoding import Bans, Decoding, Shortlist
from ncls_cli.search.options import SearchOptions, SearchRules
from ncls_cli.search.repetition import forbidden_repeats
from ncls_cli.text.vocabulary import EOS
from ncls_cli.workers import stop_if_cancelled

_FREE_TOKENS_A_BEAM = 4
# A log probability. Without such a floor, a sentence that is broken off would often score best.
_LEAST_ENDING = -3.0

_Options = dict[int, list[tuple[int, int]]]  # by token, the (phrase, spelling) pairs that it fits


class Phrase(NamedTuple):
    spellings: Sequence[tuple[int, ...]]  # any one of them will do
    required: bool  # then it is written exactly once, and any other at most once


class Placed(NamedTuple):
    """Where a hypothesis has a phrase."""

    start: int
    end: int
    phrase: int
    spelling: int


@dataclass(frozen=True)
class Reserved:
    """The tokens that a hypothesis may not choose freely."""

    everywhere: np.ndarray  # such as digits, which then can come only from a phrase
    after_a_phrase: frozenset[int] = frozenset()  # such as "million", which would change it


@dataclass(frozen=True)
class _Hypothesis:
    tokens: tuple[int, ...] = ()
    total: float = 0.0
    placed: tuple[Placed, ...] = ()
    met: frozenset[int] = frozenset()  # the phrases that it has
    # Inside a phrase: how many tokens are written, and the (phrase, spelling) pairs that begin so.
    depth: int = 0
    open_spellings: tuple[tuple[int, int], ...] = ()
    parent: int = 0


@dataclass
class _Text:
    """The search for one input."""

    phrases: Sequence[Phrase]
    limit: int
    beam: list[_Hypothesis] = field(default_factory=lambda: [_Hypothesis()])
    ended: list[tuple[Ended, tuple[Placed, ...]]] = field(default_factory=list)
    cost: int = 0

    def __post_init__(self) -> None:
        self.required = frozenset(i for i, phrase in enumerate(self.phrases) if phrase.required)

    def next_in_phrases(self, hypothesis: _Hypothesis) -> _Options:
        """The tokens that would begin or continue a phrase."""
        options = hypothesis.open_spellings or self._spellings_that_fit(hypothesis)
        by_token = defaultdict(list)
        for index, spelling in options:
            token = self.phrases[index].spellings[spelling][hypothesis.depth]
            by_token[token].append((index, spelling))
        return by_token

    def room(self, hypothesis: _Hypothesis) -> int:
        """How many tokens it may yet write, beside the phrases that it owes."""
        owed = sum(len(self.phrases[i].spellings[0]) for i in self.required - hypothesis.met)
        return self.limit - len(hypothesis.tokens) - owed

    def _spellings_that_fit(self, hypothesis: _Hypothesis) -> Iterator[tuple[int, int]]:
        room = self.room(hypothesis)
        for index, phrase in enumerate(self.phrases):
            if index in hypothesis.met:
                continue
            set_aside = len(phrase.spellings[0]) if phrase.required else 0
            for spelling, tokens in enumerate(phrase.spellings):
                if len(tokens) <= room + set_aside:
                    yield index, spelling

    def continued(
        self, hypothesis: _Hypothesis, options: list[tuple[int, int]]
    ) -> Iterator[_Hypothesis]:
        """Its last token fits these spellings. It may finish one, or be on its way to another."""
        depth, end = hypothesis.depth + 1, len(hypothesis.tokens)
        finished = [(i, s) for i, s in options if len(self.phrases[i].spellings[s]) == depth]
        if finished:
            index, spelling = max(finished, key=lambda option: option[0] in self.required)
            yield replace(
                hypothesis,
                placed=(*hypothesis.placed, Placed(end - depth, end, index, spelling)),
                met=hypothesis.met | {index},
                depth=0,
                open_spellings=(),
            )
        if longer := tuple(option for option in options if option not in finished):
            yield replace(hypothesis, depth=depth, open_spellings=longer)

    def choose(self, candidates: list[_Hypothesis], width: int) -> None:
        """The best of each bank, then the second best of each, and so on."""
        taken: Counter[tuple[int, bool]] = Counter()
        ranked = []
        for each in sorted(candidates, key=lambda each: -each.total):
            is_in_one = any(index in self.required for index, _ in each.open_spellings)
            bank = len(each.met & self.required), is_in_one
            ranked.append((taken[bank], each))
            taken[bank] += 1
        self.beam = [each for _, each in sorted(ranked, key=lambda pair: pair[0])[:width]]


@dataclass
class ConstrainedSearch:
    decoding: Decoding
    start: Sequence[int]
    options: SearchOptions
    rules: SearchRules
    reserved: Reserved
    words: np.ndarray | None = None  # as in beam_search

    @cached_property
    def _banned(self) -> np.ndarray:
        """The end token is watched, and not chosen."""
        return np.concatenate([self.rules.banned, [EOS], self.reserved.everywhere]).astype(np.int64)

    def run(
        self, phrases: Sequence[Sequence[Phrase]], limits: Sequence[int], count: int
    ) -> list[list[tuple[Ended, tuple[Placed, ...]]]]:
        """For each input, at most `count` hypotheses with all its required phrases, the best first.

        There are none where those phrases alone are longer than the limit.
        """
        texts = [_Text(own, limit) for own, limit in zip(phrases, limits, strict=True)]
        for token in self.start:
            self.decoding.step(np.full((len(texts), 1), token))
        live, width = texts, 1
        for length in itertools.count():
            stop_if_cancelled()
            self._extend(live, width, length, count)
            width = self.options.beam or 1
            kept = [place for place, text in enumerate(live) if text.beam]
            if not kept:
                break
            if len(kept) < len(live):
                self.decoding.keep(np.array(kept))
                live = [live[place] for place in kept]
            beams = [_filled(text.beam, width) for text in live]
            self.decoding.branch(np.array([[each.parent for each in beam] for beam in beams]))
            self.decoding.step(np.array([[each.tokens[-1] for each in beam] for beam in beams]))
        return [
            [(replace(each, cost=text.cost), placed) for each, placed in text.ended]
            for text in texts
        ]

    def _extend(self, texts: list[_Text], width: int, length: int, count: int) -> None:
        in_phrases = [list(map(text.next_in_phrases, text.beam)) for text in texts]
        shortlist = self._shortlist(texts, in_phrases, width)
        penalty = score_divisor(length, len(self.start), self.options, self.rules)
        for row, text in enumerate(texts):
            text.cost += len(text.beam)
            candidates = list(self._free_continuations(text, shortlist, row))
            for parent, hypothesis in enumerate(text.beam):
                ending, *others = shortlist.watched[row, parent].tolist()
                fitting = in_phrases[row][parent].items()
                for (token, options), log_probability in zip(fitting, others, strict=False):
                    grown = _grown(hypothesis, parent, token, log_probability)
                    candidates += text.continued(grown, options)
                self._end(text, hypothesis, ending, penalty)
            text.ended = sorted(text.ended, key=lambda pair: -pair[0].score)[:count]
            text.choose(candidates, self.options.beam or 1)
            if len(text.ended) == count:
                to_beat = text.ended[-1][0].score
                if all(each.total / penalty <= to_beat for each in text.beam):
                    text.beam = []

    def _shortlist(
        self, texts: list[_Text], in_phrases: list[list[_Options]], width: int
    ) -> Shortlist:
        """Ranked by the next token alone, so that the beams of every bank get their share."""
        most = max(len(tokens) for beam in in_phrases for tokens in beam)
        watched = np.full((len(texts), width, 1 + most), EOS)
        totals = np.full((len(texts), width), -np.inf, np.float32)
        for row, text in enumerate(texts):
            for place, hypothesis in enumerate(text.beam):
                tokens = list(in_phrases[row][place])
                watched[row, place, 1 : 1 + len(tokens)] = tokens
                if not hypothesis.depth and text.room(hypothesis) > 0:
                    totals[row, place] = 0
        history = np.array(
            [[(*self.start, *each.tokens) for each in _filled(t.beam, width)] for t in texts]
        )
        repeats = forbidden_repeats(history, self.options.no_repeat_ngram, self.words)
        bans = Bans(self._banned, repeats, renormalize=False)
        return self.decoding.shortlist(totals, bans, _FREE_TOKENS_A_BEAM * width, watched)

    def _free_continuations(
        self, text: _Text, shortlist: Shortlist, row: int
    ) -> Iterator[_Hypothesis]:
        columns = shortlist.totals[row], shortlist.parents[row], shortlist.tokens[row]
        for log_probability, parent, token in zip(
            *(each.tolist() for each in columns), strict=True
        ):
            if not np.isfinite(log_probability):
                return
            hypothesis = text.beam[parent]
            placed = hypothesis.placed
            follows_a_phrase = bool(placed) and placed[-1].end == len(hypothesis.tokens)
            if not (follows_a_phrase and token in self.reserved.after_a_phrase):
                yield _grown(hypothesis, parent, token, log_probability)

    def _end(self, text: _Text, hypothesis: _Hypothesis, ending: float, penalty: float) -> None:
        """Record it as finished, if it may stop here and the model is not against that."""
        if hypothesis.depth or not text.required <= hypothesis.met:
            return
        at_limit = text.room(hypothesis) == 0
        is_long_enough = len(hypothesis.tokens) >= (self.options.min_length or 0)
        if at_limit or (is_long_enough and ending > _LEAST_ENDING):
            total = hypothesis.total + ending
            cut = at_limit and ending <= _LEAST_ENDING
            ended = Ended(list(hypothesis.tokens), total, total / penalty, cut)
            text.ended.append((ended, hypothesis.placed))


def _grown(hypothesis: _Hypothesis, parent: int, token: int, log_probability: float) -> _Hypothesis:
    tokens, total = (*hypothesis.tokens, token), hypothesis.total + log_probability
    return replace(hypothesis, tokens=tokens, total=total, parent=parent)


def _filled(beam: list[_Hypothesis], width: int) -> list[_Hypothesis]:
    """An engine takes equally many beams for every text."""
    return beam + [beam[0]] * (width - len(beam))
