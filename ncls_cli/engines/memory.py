"""Fitting a search into a GPU's memory."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from ncls_cli.errors import NclsError
from ncls_cli.model.config import USUAL_SOURCE_TOKENS, NetworkConfig

T = TypeVar("T")
R = TypeVar("R")

_MOST_GPU_BEAMS = 4096  # a window of records, at beam 4


def free_bytes(device: torch.device) -> int:
    """What a GPU has left, with what torch holds in reserve."""
    reserve = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + reserve


def gpu_batch_size(config: NetworkConfig, beam: int, max_length: int, free: int) -> int:
    """How many inputs fill half of so many free bytes."""
    token = 2 * config.decoder_layers * config.width  # its keys and values
    source = USUAL_SOURCE_TOKENS * (token + 2 * config.feed_forward + 8 * config.width)
    # Beams share most of their ancestors, but the cache is copied whenever it is swept.
    target = 2 * (max_length + 16 * beam) * token
    logits = 2 * beam * max(config.decoders.values())
    fitting = free // 2 // (torch.float32.itemsize * (source + target + logits))
    return max(1, min(fitting, _MOST_GPU_BEAMS // beam))


def bisect_on_oom(work: Callable[[Sequence[T]], list[R]], batch: Sequence[T]) -> list[R]:
    """`work(batch)`, in ever smaller parts while the GPU runs out of memory."""
    try:
        return work(batch)
    except torch.OutOfMemoryError:
        pass  # the failed attempt's tensors live as long as this block does
    if len(batch) == 1:
        raise NclsError(
            "the GPU ran out of memory on a single text; "
            "try a smaller --beam or --max-length, or --device cpu"
        )
    halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
    return [result for half in halves for result in bisect_on_oom(work, half)]
