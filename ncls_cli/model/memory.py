"""Fitting a search into a device's memory."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from ncls_cli.errors import NclsError
from ncls_cli.model.config import USUAL_SOURCE_TOKENS, NetworkConfig

T = TypeVar("T")
R = TypeVar("R")

_CPU_BEAMS = 128  # in a usual batch of a model of the usual width
_USUAL_WIDTH = 512
_MOST_GPU_BEAMS = 4096  # a window of records, at beam 4


def free_bytes(device: torch.device) -> int | None:
    """What a GPU has left, with what torch holds in reserve. None for a CPU."""
    if device.type != "cuda":
        return None
    reserve = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + reserve


def usual_batch(config: NetworkConfig, beam: int, max_length: int, free: int | None) -> int:
    """How many inputs to search at once: what suits a CPU's cache, or fills half a GPU."""
    if free is None:
        beams = _CPU_BEAMS * max(1, _USUAL_WIDTH // max(config.width, _USUAL_WIDTH // 2))
        return max(1, beams // max(beam, 2))
    token = 2 * config.decoder_layers * config.width  # its keys and values
    source = USUAL_SOURCE_TOKENS * (token + 2 * config.feed_forward + 8 * config.width)
    # Beams share most of their ancestors, but the cache is copied whenever it is swept.
    target = 2 * (max_length + 16 * beam) * token
    logits = 2 * beam * max(config.decoders.values())
    fitting = free // 2 // (torch.float32.itemsize * (source + target + logits))
    return max(1, min(fitting, _MOST_GPU_BEAMS // beam))


def in_halves_if_need_be(work: Callable[[Sequence[T]], list[R]], batch: Sequence[T]) -> list[R]:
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
    return [result for half in halves for result in in_halves_if_need_be(work, half)]
