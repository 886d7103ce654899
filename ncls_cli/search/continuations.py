"""One step's choice among the tokens that could come next."""

import math

import torch
from torch import Tensor

from ncls_cli.model.head import Shortlist

_FEW_TOKENS = 128


def repeated_ngrams(history: Tensor, size: int | None) -> Tensor | None:
    """For a (rows, beam, length) history, each token that would repeat an n-gram, or else -1."""
    if not size or (seen := history.size(2)) < size:
        return None
    ngrams = history.unfold(2, size, 1)  # (rows, beam, ngrams, size)
    repeats = (ngrams[..., :-1] == history[:, :, None, seen - size + 1 :]).all(dim=3)
    return torch.where(repeats, ngrams[..., -1], -1)


def with_stutters(repeats: Tensor | None, history: Tensor, words: Tensor) -> Tensor:
    """Those repeats, and each beam's last token if it is in `words`, a mask over the vocabulary."""
    last = history[:, :, -1:]
    stutters = torch.where(words[last], last, -1)
    return stutters if repeats is None else torch.cat([repeats, stutters], dim=2)


def best_continuations(shortlist: Shortlist, totals: Tensor, count: int) -> tuple[Tensor, ...]:
    """Totals, parent beams and tokens, each (rows, count), in falling order."""
    log_probs, tokens, _ = shortlist
    if (size := log_probs.size(2)) > _FEW_TOKENS and tokens is None:
        return _best_by_columns(log_probs, totals, count)
    candidates = (log_probs + totals[:, :, None]).flatten(1)
    values, places = candidates.topk(min(count, candidates.size(1)))
    chosen = places % size if tokens is None else tokens.flatten(1).gather(1, places)
    return values, places // size, chosen


def _best_by_columns(log_probs: Tensor, totals: Tensor, count: int) -> tuple[Tensor, ...]:
    """A maximum is many times cheaper than a top-k. So the vocabulary is laid out as a table, and
    only the columns with the `count` best maxima are searched: no other can hold a winner.
    """
    size = log_probs.size(2)
    width = min(size, 128 * math.ceil(math.sqrt(size) / 128))
    whole, rest = log_probs.tensor_split([size - size % width], dim=2)
    peaks = whole.unflatten(2, (-1, width)).amax(dim=2)  # (rows, beam, width)
    peaks[:, :, : rest.size(2)].clamp_(min=rest)
    peaks = (peaks + totals[:, :, None]).flatten(1)
    columns = peaks.topk(min(count, peaks.size(1)), sorted=False).indices[:, :, None]

    tokens = columns % width + torch.arange(0, size, width, device=totals.device)
    parents = (columns // width).expand_as(tokens).flatten(1)
    beyond, tokens = (tokens >= size).flatten(1), tokens.clamp(max=size - 1).flatten(1)
    values = log_probs.flatten(1).gather(1, parents * size + tokens) + totals.gather(1, parents)
    values, places = values.masked_fill_(beyond, -torch.inf).topk(min(count, values.size(1)))
    return values, parents.gather(1, places), tokens.gather(1, places)
