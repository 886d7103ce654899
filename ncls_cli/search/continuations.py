"""One step's choice among (rows, beam, vocabulary) log probabilities."""

import math

import torch
from torch import Tensor

from ncls_cli.model.kernels import maximum
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.text.vocabulary import EOS


def forbid(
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
        penalties = torch.where(repeats, -torch.inf, 0.0).to(log_probs.dtype)
        log_probs.scatter_add_(2, ngrams[..., -1], penalties)


def best_continuations(log_probs: Tensor, totals: Tensor, count: int) -> tuple[Tensor, ...]:
    """Totals, parent beams and tokens, each (rows, count), in falling order.

    A maximum is many times cheaper than a top-k. So the vocabulary is laid out as a table, and only
    the columns with the `count` best maxima are searched: no other can hold a winner.
    """
    size = log_probs.size(2)
    width = min(size, 128 * math.ceil(math.sqrt(size) / 128))
    whole, rest = log_probs.tensor_split([size - size % width], dim=2)
    peaks = maximum(whole.unflatten(2, (-1, width)), dim=2)  # (rows, beam, width)
    peaks[:, :, : rest.size(2)].clamp_(min=rest)
    peaks = (peaks + totals[:, :, None]).flatten(1)
    columns = peaks.topk(min(count, peaks.size(1)), sorted=False).indices[:, :, None]

    tokens = columns % width + torch.arange(0, size, width, device=totals.device)
    parents = (columns // width).expand_as(tokens).flatten(1)
    beyond, tokens = (tokens >= size).flatten(1), tokens.clamp(max=size - 1).flatten(1)
    values = log_probs.flatten(1).gather(1, parents * size + tokens) + totals.gather(1, parents)
    values, places = values.masked_fill_(beyond, -torch.inf).topk(min(count, values.size(1)))
    return values, parents.gather(1, places), tokens.gather(1, places)
