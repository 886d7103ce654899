"""Batched beam search. All its state is in tensors, so a GPU is waited for once a step."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional as F

from ncls_cli.model.config import SearchRules
from ncls_cli.model.head import Bans
from ncls_cli.model.search_options import DEFAULT_SEARCH, SearchOptions
from ncls_cli.model.workers import stop_if_cancelled
from ncls_cli.search.continuations import best_continuations, repeated_ngrams, with_stutters
from ncls_cli.text.vocabulary import EOS

_IDLE_SHARE = 1 / 8  # finished inputs leave together, because leaving copies the others' caches


class Stepper(Protocol):
    """A `Decoder`, or its compiled form. Each has its own kinds of encoded source and of cache."""

    @property
    def head(self) -> Any: ...

    def start(self, encoded: Any, /) -> Any: ...

    def step(self, tokens: Tensor, cache: Any, /) -> Tensor: ...


@dataclass(frozen=True)
class Ended:
    tokens: list[int]  # without the prefix and the end token
    log_probability: float  # of the tokens and the end token
    score: float  # the same, divided by the length penalty
    cut: bool  # the length limit ended it, and the best of the beam would have gone on
    cost: int  # the partial hypotheses that the search extended for this input


class _Endings(NamedTuple):
    """Ended hypotheses, each part (rows, count). An empty place has a score of minus infinity."""

    scores: Tensor
    totals: Tensor
    cut: Tensor
    tokens: Tensor  # (rows, count, length), padded with end tokens

    def merged(self, new: "_Endings", count: int) -> "_Endings":
        """The best of these and of longer ones."""
        longer = new.tokens.size(2) - self.tokens.size(2)
        old = self._replace(tokens=F.pad(self.tokens, (0, longer), value=EOS))
        scores, totals, cut, tokens = (torch.cat(pair, 1) for pair in zip(old, new, strict=True))
        best = scores.argsort(dim=1, descending=True, stable=True)[:, :count]
        scores, totals, cut = (part.gather(1, best) for part in (scores, totals, cut))
        return _Endings(scores, totals, cut, tokens.take_along_dim(best[:, :, None], dim=1))

    def of(self, rows: Tensor) -> "_Endings":
        return _Endings(*(part[rows] for part in self))

    def listed(self, costs: Tensor) -> list[list[Ended]]:
        return [
            [
                Ended([token for token in tokens if token != EOS], total, score, cut, cost)
                for score, total, cut, tokens in zip(*row, strict=True)
                if score > -torch.inf
            ]
            for *row, cost in zip(*(part.tolist() for part in (*self, costs)), strict=True)
        ]


def length_penalty(length: int, alpha: float) -> float:
    """Wu et al. 2016."""
    return ((5 + length) / 6) ** alpha


@torch.inference_mode()
def beam_search(
    decoder: Stepper,
    encoded: Any,
    start: Sequence[int],
    options: SearchOptions,
    rules: SearchRules,
    limits: Sequence[int] | None = None,
    words: Tensor | None = None,
) -> list[list[Ended]]:
    """For each input, at most `beam` hypotheses, the best first.

    `limits` gives each input a greatest length of its own, in place of `max_length`.
    `words` is a mask over the vocabulary, of the tokens that may not come twice in a row.
    """
    options = options.over(DEFAULT_SEARCH)
    beam, alpha = options.beam, options.length_penalty
    assert beam is not None and options.max_length is not None and alpha is not None
    batch, device = len(encoded.tokens), encoded.tokens.device
    banned_at_first = torch.tensor([*rules.banned, EOS], device=device)
    banned = banned_at_first[:-1]
    gnmt = rules.convention == "gnmt"

    cache = decoder.start(encoded)
    for token in start:
        states = decoder.step(torch.full((batch, 1), token, device=device), cache)
    # All that follows has a row for each input in the batch, and one beam until the first choice.
    inputs = torch.arange(batch, device=device)
    limit = torch.tensor(limits or [options.max_length] * batch, device=device)[:, None]
    totals = torch.zeros(batch, 1, device=device)  # (rows, beam)
    history = torch.tensor(start, device=device).expand(batch, 1, -1)  # (rows, beam, length)
    vacant = torch.full((batch, beam), -torch.inf, device=device)
    ended = _Endings(vacant, vacant, vacant > 0, history.new_empty(batch, beam, 0))
    costs = torch.zeros_like(inputs)
    finished: dict[int, list[Ended]] = {}

    for length in itertools.count():
        stop_if_cancelled()
        costs += (totals > -torch.inf).sum(dim=1)
        repeats = repeated_ngrams(history, options.no_repeat_ngram)
        bans = Bans(
            banned_at_first if length < (options.min_length or 0) else banned,
            repeats if words is None else with_stutters(repeats, history, words),
            rules.renormalize,
        )
        shortlist = decoder.head.shortlist(states, cache.copy_source, bans, 2 * beam)
        candidates, parents, tokens = best_continuations(shortlist, totals, 2 * beam)
        end_log_probs = shortlist.end
        del shortlist  # it can be the largest tensor of a step

        # A hypothesis ends when its end token would have taken a place in the beam. One that
        # cannot go on is made to end: at the limit, or when the bans leave an input nothing to say.
        is_end = tokens == EOS
        forced = candidates[:, :1].isinf() | (length == limit)
        penalty = length_penalty(length + 1, alpha) if gnmt else (length + len(start)) ** alpha
        # In most steps nothing ends. A CPU can see that at once, where a GPU would be waited for.
        if not tokens.is_cpu or (is_end[:, :beam] | forced).any():
            wants_end = (is_end[:, :beam] & candidates[:, :beam].isfinite()).float()
            ends = torch.zeros_like(totals).scatter_add_(1, parents[:, :beam], wants_end) > 0
            end_totals = totals + (end_log_probs if gnmt else end_log_probs.masked_fill(forced, 0))
            end_totals.masked_fill_(~(ends | forced) | end_totals.isnan(), -torch.inf)
            cut = (forced & ~is_end[:, :1]).expand_as(totals)
            outputs = F.pad(history[:, :, len(start) :], (0, 1), value=EOS)
            ended = ended.merged(_Endings(end_totals / penalty, end_totals, cut, outputs), beam)

        # At most `beam` of the candidates end, so a full beam of others remains.
        candidates = candidates.masked_fill(is_end | forced, -torch.inf)
        totals, chosen = (part[:, :beam] for part in candidates.sort(descending=True, stable=True))
        parents, tokens = parents.gather(1, chosen), tokens.gather(1, chosen)
        to_beat = ended.scores[:, -1]
        if rules.early_stopping:
            to_beat = to_beat.masked_fill(to_beat.isfinite(), torch.inf)
        done = ~(totals[:, 0] / penalty > to_beat)
        totals = totals.masked_fill(done[:, None], -torch.inf)

        if (idle := int(done.sum())) >= _IDLE_SHARE * len(inputs):
            leaving, kept = done.argsort(descending=True, stable=True).tensor_split([idle])
            results = ended.of(leaving).listed(costs[leaving])
            finished.update(zip(inputs[leaving].tolist(), results, strict=True))
            if not len(kept):
                break
            inputs, limit, costs, totals, parents, tokens, history = (
                tensor[kept] for tensor in (inputs, limit, costs, totals, parents, tokens, history)
            )
            ended = ended.of(kept)
            cache.keep(kept)
        history = history.take_along_dim(parents[:, :, None], dim=1)
        history = torch.cat([history, tokens[:, :, None]], dim=2)
        cache.branch(parents)
        states = decoder.step(tokens, cache)
    return [finished[place] for place in range(batch)]
