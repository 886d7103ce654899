"""Batched beam search."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ncls_cli.model.config import SearchRules
from ncls_cli.model.transformer import Decoder, Encoded
from ncls_cli.search.options import DEFAULT_SEARCH, SearchOptions
from ncls_cli.text.vocabulary import EOS


@dataclass(frozen=True)
class Ended:
    tokens: list[int]  # without the prefix and the end token
    log_probability: float  # of the tokens and the end token
    score: float  # the same, divided by the length penalty
    cut: bool  # the length limit ended it, and the best of the beam would have gone on


def length_penalty(length: int, alpha: float) -> float:
    """Wu et al. 2016."""
    return ((5 + length) / 6) ** alpha


@torch.no_grad()
def beam_search(
    decoder: Decoder,
    encoded: Encoded,
    start: Sequence[int],
    options: SearchOptions,
    rules: SearchRules,
    limits: Sequence[int] | None = None,
) -> list[list[Ended]]:
    """For each input, at most `beam` hypotheses, the best first.

    `limits` gives each input a greatest length of its own, in place of `max_length`.
    """
    options = options.over(DEFAULT_SEARCH)
    beam, alpha = options.beam, options.length_penalty
    assert beam is not None and options.max_length is not None and alpha is not None
    batch, device = len(encoded.states), encoded.states.device
    banned = torch.tensor(rules.banned, dtype=torch.long, device=device)
    gnmt = rules.convention == "gnmt"

    cache = decoder.start(encoded)
    for token in start:
        states = decoder.step(torch.full((batch, 1), token, device=device), cache)
    # All that follows has a row for each unfinished input, and one beam until the first choice.
    inputs = list(range(batch))
    limit = torch.tensor(limits or [options.max_length] * batch, device=device)[:, None]
    totals = torch.zeros(batch, 1, device=device)  # (rows, beam)
    history = torch.tensor(start, device=device).expand(batch, 1, -1)  # (rows, beam, length)
    finished: list[list[Ended]] = [[] for _ in inputs]

    for length in itertools.count():
        log_probs = decoder.logits(states).log_softmax(dim=2, dtype=torch.float32)
        end_log_probs = log_probs[:, :, EOS].clone()
        _forbid(log_probs, history, banned, length, options)
        if rules.renormalize:
            log_probs = log_probs.log_softmax(dim=2).nan_to_num_(-torch.inf, neginf=-torch.inf)
            end_log_probs = log_probs[:, :, EOS]
        candidates, parents, tokens = _best_continuations(log_probs, totals, 2 * beam)

        # A hypothesis ends when its end token would have taken a place in the beam. One that
        # cannot go on is made to end: at the limit, or when the bans leave an input nothing to say.
        wants_end = (tokens[:, :beam] == EOS) & candidates[:, :beam].isfinite()
        ends = torch.zeros_like(totals).scatter_add_(1, parents[:, :beam], wants_end.float()) > 0
        forced = candidates[:, :1].isinf() | (length == limit)
        end_totals = totals + (end_log_probs if gnmt else end_log_probs.masked_fill(forced, 0.0))
        penalty = length_penalty(length + 1, alpha) if gnmt else (length + len(start)) ** alpha
        for row, place in ((ends | forced) & totals.isfinite()).nonzero().tolist():
            total = end_totals[row, place].item()
            cut = bool(forced[row]) and tokens[row, 0].item() != EOS
            output = history[row, place, len(start) :].tolist()
            best = finished[inputs[row]]
            best.append(Ended(output, total, total / penalty, cut))
            best.sort(key=lambda hypothesis: -hypothesis.score)
            del best[beam:]

        # At most `beam` of the candidates end, so a full beam of others remains.
        candidates = candidates.masked_fill((tokens == EOS) | forced, -torch.inf)
        totals, chosen = (part[:, :beam] for part in candidates.sort(descending=True, stable=True))
        parents, tokens = parents.gather(1, chosen), tokens.gather(1, chosen)
        rows = [
            row
            for row, leader in enumerate(totals[:, 0].tolist())
            if leader / penalty > _score_to_beat(finished[inputs[row]], beam, rules)
        ]
        if not rows:
            break
        if len(rows) < len(inputs):
            inputs = [inputs[row] for row in rows]
            kept = torch.tensor(rows, device=device)
            limit, totals, parents, tokens, history = (
                tensor[kept] for tensor in (limit, totals, parents, tokens, history)
            )
            cache.keep(kept)
        history = history.take_along_dim(parents[:, :, None], dim=1)
        history = torch.cat([history, tokens[:, :, None]], dim=2)
        cache.branch(parents)
        states = decoder.step(tokens, cache)
    return finished


def _score_to_beat(finished: list[Ended], beam: int, rules: SearchRules) -> float:
    if len(finished) < beam:
        return -torch.inf
    return torch.inf if rules.early_stopping else finished[-1].score


def _forbid(
    log_probs: Tensor, history: Tensor, banned: Tensor, length: int, options: SearchOptions
) -> None:
    """Rule tokens out in place. The rest keep the model's own probabilities."""
    log_probs.index_fill_(2, banned, -torch.inf)
    if length < (options.min_length or 0):
        log_probs[:, :, EOS] = -torch.inf
    seen, size = history.size(2), options.no_repeat_ngram
    if size and seen >= size:
        ngrams = history.unfold(2, size, 1)  # (rows, beam, ngrams, size)
        repeats = (ngrams[..., :-1] == history[:, :, None, seen - size + 1 :]).all(dim=3)
        log_probs.scatter_add_(2, ngrams[..., -1], torch.where(repeats, -torch.inf, 0.0))


def _best_continuations(log_probs: Tensor, totals: Tensor, count: int) -> tuple[Tensor, ...]:
    """Totals, parent beams and tokens, each (rows, count), in falling order.

    Choosing within each beam first spares adding its total to the whole vocabulary.
    """
    per_beam = min(count, log_probs.size(2))
    values, tokens = log_probs.topk(per_beam, dim=2)
    values = (values + totals[:, :, None]).flatten(1)
    values, places = values.topk(min(count, values.size(1)), dim=1)
    return values, places // per_beam, tokens.flatten(1).gather(1, places)
