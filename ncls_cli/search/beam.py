"""Batched beam search over any engine, and the scoring of outputs that are given."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ncls_cli.search.decoding import Bans, Decoding, Shortlist
from ncls_cli.search.options import DEFAULT_SEARCH, SearchOptions, SearchRules
from ncls_cli.search.repetition import forbidden_repeats
from ncls_cli.text.vocabulary import EOS
from ncls_cli.workers import stop_if_cancelled


class Forced(NamedTuple):
    """What the model wrote only under constraints."""

    kind: Literal["number", "name"]
    text: str


@dataclass(frozen=True)
class Ended:
    tokens: list[int]  # without the prefix and the end token
    log_probability: float  # of the tokens and the end token
    score: float  # the same, divided by the length penalty
    cut: bool  # the length limit ended it, and the best of the beam would have gone on
    cost: int = 0  # the partial hypotheses that the search extended for this input
    forced: Forced | None = None


def length_penalty(length: int, alpha: float) -> float:
    """Wu et al. 2016."""
    return ((5 + length) / 6) ** alpha


def score_divisor(length: int, start: int, options: SearchOptions, rules: SearchRules) -> float:
    """For a hypothesis of so many tokens, after so many start tokens."""
    assert options.length_penalty is not None
    if rules.convention == "gnmt":
        return length_penalty(length + 1, options.length_penalty)
    return (length + start) ** options.length_penalty


def beam_search(
    decoding: Decoding,
    start: Sequence[int],
    limits: Sequence[int],
    options: SearchOptions,
    rules: SearchRules,
    words: np.ndarray | None = None,
) -> list[list[Ended]]:
    """For each input, at most `beam` hypotheses, the best first.

    `limits` has each input's greatest length, in place of `max_length`.
    `words` is a mask over the vocabulary, of the tokens that may not come twice in a row.
    """
    return _Search(decoding, start, limits, options.over(DEFAULT_SEARCH), rules, words).run()


class _Search:
    def __init__(
        self,
        decoding: Decoding,
        start: Sequence[int],
        limits: Sequence[int],
        options: SearchOptions,
        rules: SearchRules,
        words: np.ndarray | None,
    ) -> None:
        assert options.beam is not None
        self.decoding, self.start = decoding, start
        self.options, self.rules, self.words = options, rules, words
        self.beam = options.beam
        self.banned = np.array(rules.banned, np.int64)
        batch = len(limits)
        # By input.
        self.limits = np.array(limits)
        self.ended: list[list[Ended]] = [[] for _ in limits]
        self.to_beat = np.full(batch, -np.inf, np.float32)  # the score that a hypothesis needs
        self.costs = np.zeros(batch, np.int64)
        # By the texts that are still in the batch. Each has one beam until the first choice.
        self.inputs = np.arange(batch)
        self.totals = np.zeros((batch, 1), np.float32)  # (texts, beam)
        self.history = np.tile(np.array(start), (batch, 1, 1))  # (texts, beam, length)

    def run(self) -> list[list[Ended]]:
        for position in range(len(self.start)):
            self.decoding.step(self.history[:, :, position])
        for length in itertools.count():
            stop_if_cancelled()
            self.costs[self.inputs] += (self.totals > -np.inf).sum(axis=1)
            # At most `beam` of the candidates end, so twice as many leave a full beam of others.
            ends = np.full((*self.totals.shape, 1), EOS)
            shortlist = self.decoding.shortlist(
                self.totals, self._bans(length), 2 * self.beam, ends
            )
            # A text is made to end at its limit, or when the bans leave it nothing to say.
            forced = np.isinf(shortlist.totals[:, 0]) | (length == self.limits[self.inputs])
            self._end(shortlist, forced, length)
            if not self._go_on(shortlist, forced, length):
                break
        return [
            [replace(each, cost=cost) for each in ended]
            for ended, cost in zip(self.ended, self.costs.tolist(), strict=True)
        ]

    def _bans(self, length: int) -> Bans:
        always = self.banned
        if length < (self.options.min_length or 0):
            always = np.append(always, EOS)
        repeats = forbidden_repeats(self.history, self.options.no_repeat_ngram, self.words)
        return Bans(always, repeats, self.rules.renormalize)

    def _penalty(self, length: int) -> np.float32:
        return np.float32(score_divisor(length, len(self.start), self.options, self.rules))

    def _end(self, shortlist: Shortlist, forced: np.ndarray, length: int) -> None:
        """A hypothesis ends when its end token would have taken a place in the beam."""
        is_end = (shortlist.tokens == EOS) & (shortlist.totals > -np.inf)
        texts, ranks = is_end[:, : self.beam].nonzero()
        if not len(texts) and not forced.any():
            return
        ending = np.zeros(self.totals.shape, bool)
        ending[texts, shortlist.parents[texts, ranks]] = True
        ending[forced] = True
        totals = self.totals + shortlist.watched[:, :, 0]
        if self.rules.convention == "transformers":
            totals[forced] = self.totals[forced]
        scores = totals / self._penalty(length)
        ending &= scores > -np.inf
        for text, beam in np.argwhere(ending).tolist():
            tokens = self.history[text, beam, len(self.start) :].tolist()
            cut = bool(forced[text] and shortlist.tokens[text, 0] != EOS)
            ended = Ended(tokens, float(totals[text, beam]), float(scores[text, beam]), cut)
            self.ended[self.inputs[text]].append(ended)
        for place in self.inputs[ending.any(axis=1)].tolist():
            best = sorted(self.ended[place], key=lambda each: -each.score)[: self.beam]
            self.ended[place] = best
            if len(best) == self.beam:
                self.to_beat[place] = np.inf if self.rules.early_stopping else best[-1].score

    def _go_on(self, shortlist: Shortlist, forced: np.ndarray, length: int) -> bool:
        """Take the best continuations that do not end. False once every text is finished."""
        going = (shortlist.tokens != EOS) & ~forced[:, None]
        candidates = np.where(going, shortlist.totals, np.float32(-np.inf))
        rows = np.arange(len(candidates))[:, None]
        chosen = np.argsort(-candidates, axis=1, kind="stable")[:, : self.beam]
        totals = candidates[rows, chosen]
        parents, tokens = shortlist.parents[rows, chosen], shortlist.tokens[rows, chosen]
        alive = totals[:, 0] / self._penalty(length) > self.to_beat[self.inputs]
        if not alive.any():
            return False
        totals[~alive] = -np.inf
        history = np.concatenate([self.history[rows, parents], tokens[:, :, None]], axis=2)
        if (~alive).sum() > self.decoding.idle_share * len(alive):
            kept = np.flatnonzero(alive)
            self.decoding.keep(kept)
            self.inputs, totals, history = self.inputs[kept], totals[kept], history[kept]
            parents, tokens = parents[kept], tokens[kept]
        self.totals, self.history = totals, history
        self.decoding.branch(parents)
        self.decoding.step(tokens)
        return True


def score_outputs(
    decoding: Decoding, start: Sequence[int], outputs: Sequence[list[int]]
) -> list[float]:
    """The log probability of writing each input's output, and then stopping."""
    lengths = np.array([len(output) + 1 for output in outputs])
    labels = np.full((len(outputs), lengths.max()), EOS)
    for row, output in zip(labels, outputs, strict=True):
        row[: len(output)] = output
    for token in start:
        decoding.step(np.full((len(outputs), 1), token))
    bans = Bans(np.empty(0, np.int64), np.empty((len(outputs), 1, 0), np.int64), False)
    beams, totals = np.zeros((len(outputs), 1), np.float32), np.zeros(len(outputs))
    for position in range(labels.shape[1]):
        stop_if_cancelled()
        if position:
            decoding.step(labels[:, position - 1, None])
        log_probs = decoding.shortlist(beams, bans, 1, labels[:, position, None, None]).watched
        totals += np.where(position < lengths, log_probs[:, 0, 0], 0)
    return totals.tolist()
