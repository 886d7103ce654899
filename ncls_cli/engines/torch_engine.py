"""The engine for a GPU, for fp32 and bf16, and for a processor that has no compiled kernels."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from ncls_cli.engines.interface import Engine, cpu_batch_size
from ncls_cli.engines.memory import bisect_on_oom, free_bytes, gpu_batch_size
from ncls_cli.model.hardware import describe_arithmetic, torch_workers
from ncls_cli.model.transformer import Transformer, pad
from ncls_cli.search.decoding import Bans, Decoding, Shortlist

T = TypeVar("T")
R = TypeVar("R")

_COLUMN_MULTIPLE = 128


class TorchEngine(Engine):
    def __init__(self, network: Transformer, most_workers: int | None = None) -> None:
        self._network = network
        self.workers = torch_workers(network.device, most_workers)
        self.arithmetic = describe_arithmetic(network)

    def start(self, sources: Sequence[list[int]], decoder: str) -> Decoding:
        return _TorchDecoding(self._network, sources, decoder)

    def lexicon(self, source: Sequence[int], decoder: str) -> np.ndarray:
        copier, rows = self._network.decoder(decoder).head.copier, list(source)
        assert copier is not None
        return torch.where(copier.strengths[rows] > 0, copier.tokens[rows], -1).cpu().numpy()

    def batch_size(self, beam: int, max_length: int) -> int:
        config, device = self._network.config, self._network.device
        if device.type == "cpu":
            return cpu_batch_size(config.width, beam)
        return gpu_batch_size(config, beam, max_length, free_bytes(device))

    def fit_in_memory(self, work: Callable[[Sequence[T]], list[R]], batch: Sequence[T]) -> list[R]:
        return bisect_on_oom(work, batch)


class _TorchDecoding(Decoding):
    idle_share = 1 / 8

    @torch.inference_mode()
    def __init__(self, network: Transformer, sources: Sequence[list[int]], decoder: str) -> None:
        self._device = network.device
        self._decoder = network.decoder(decoder)
        self._cache = self._decoder.start(network.encode(pad(sources).to(self._device)))

    @torch.inference_mode()
    def step(self, tokens: np.ndarray) -> None:
        self._states = self._decoder.step(self._sent(tokens), self._cache)

    @torch.inference_mode()
    def shortlist(
        self, totals: np.ndarray, bans: Bans, count: int, watched: np.ndarray
    ) -> Shortlist:
        log_probs = self._decoder.head.log_probs(self._states, self._cache.copy_source)
        asked = self._sent(watched)
        watched_log_probs = log_probs.gather(2, asked)
        log_probs.index_fill_(2, self._sent(bans.always), -torch.inf)
        if bans.by_beam.size:
            banned = self._sent(bans.by_beam)
            log_probs.scatter_add_(2, banned.clamp(min=0), torch.where(banned < 0, 0.0, -torch.inf))
        if bans.renormalize:
            log_probs = log_probs.log_softmax(dim=2).nan_to_num_(-torch.inf, neginf=-torch.inf)
            watched_log_probs = log_probs.gather(2, asked)
        best, parents, tokens = best_continuations(log_probs, self._sent(totals), count)
        # These few numbers are all that a GPU sends back, and it is waited for only once.
        parts = [best, parents, tokens, watched_log_probs.flatten(1)]
        packed = torch.cat([part.float() for part in parts], dim=1).cpu().numpy()
        found = np.split(packed, best.size(1) * np.arange(1, 4), axis=1)
        places = [part.astype(np.int64) for part in found[1:3]]
        return Shortlist(found[0], places[0], places[1], found[3].reshape(watched.shape))

    @torch.inference_mode()
    def branch(self, parents: np.ndarray) -> None:
        self._cache.branch(self._sent(parents))

    @torch.inference_mode()
    def keep(self, texts: np.ndarray) -> None:
        self._cache.keep(self._sent(texts))

    def _sent(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._device, non_blocking=True)


def best_continuations(log_probs: Tensor, totals: Tensor, count: int) -> tuple[Tensor, ...]:
    """Totals, parent beams and tokens, each (texts, count), from (texts, beam, vocabulary).

    A maximum is many times cheaper than a top-k. So the vocabulary is laid out as a table, and
    only the columns with the `count` best maxima are searched: no other can hold a winner.
    """
    size = log_probs.size(2)
    width = min(size, _COLUMN_MULTIPLE * math.ceil(math.sqrt(size) / _COLUMN_MULTIPLE))
    whole, rest = log_probs.tensor_split([size - size % width], dim=2)
    peaks = whole.unflatten(2, (-1, width)).amax(dim=2)  # (texts, beam, width)
    peaks[:, :, : rest.size(2)].clamp_(min=rest)
    peaks = (peaks + totals[:, :, None]).flatten(1)
    columns = peaks.topk(min(count, peaks.size(1)), sorted=False).indices[:, :, None]

    tokens = columns % width + torch.arange(0, size, width, device=totals.device)
    parents = (columns // width).expand_as(tokens).flatten(1)
    beyond, tokens = (tokens >= size).flatten(1), tokens.clamp(max=size - 1).flatten(1)
    values = log_probs.flatten(1).gather(1, parents * size + tokens) + totals.gather(1, parents)
    values, places = values.masked_fill_(beyond, -torch.inf).topk(min(count, values.size(1)))
    return values, parents.gather(1, places), tokens.gather(1, places)
