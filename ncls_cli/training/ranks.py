"""The processes of one run, as torchrun starts them. A run without it has one rank."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from ncls_cli.errors import NclsError, require
from ncls_cli.model.hardware import choose_device

log = logging.getLogger(__name__)

_PATIENCE = timedelta(days=1)  # the others wait while rank 0 tokenises, validates or saves
_BUCKET_BYTES = 25 * 2**20


def count_ranks() -> int:
    """Some clusters set WORLD_SIZE for every job, so it alone does not mean torchrun."""
    return int(os.environ.get("WORLD_SIZE", 1)) if "RANK" in os.environ else 1


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    own: int = 0
    count: int = 1
    gpus: Any = None  # NCCL's group. Waiting is left to gloo, which sees at once when a peer dies.

    @property
    def leads(self) -> bool:
        return self.own == 0

    def highest(self, *values: float) -> list[float]:
        """Of each value over all ranks, once all have called this."""
        tensor = torch.tensor(values, dtype=torch.float64)
        if self.count > 1:
            self.start_reducing(tensor, op=distributed.ReduceOp.MAX)()
        return tensor.tolist()

    def copy_from_leader(self, tensors: Sequence[Tensor]) -> None:
        """One seed does not give quite the same random weights on every processor."""
        if self.count > 1:
            parts = tensors if self.leads else [None] * len(tensors)
            for tensor, leaders in zip(tensors, Sum(self, tensors).finish(parts), strict=True):
                tensor.copy_(leaders)

    def start_reducing(self, tensor: Tensor, **options: Any) -> Callable[[], object]:
        """In place. Returns a function that waits until it is done."""
        with self._noticing_lost_ranks():
            work = distributed.all_reduce(tensor, async_op=True, **options)
        return self._noticing_lost_ranks()(work.wait)

    @contextmanager
    def _noticing_lost_ranks(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            cause = " ".join(str(error).split())[:500]
            raise NclsError(
                f"rank {self.own} has lost another rank ({cause}); "
                "run the same command again to resume from the last checkpoint"
            ) from None


class Sum:
    """Of some tensors over all ranks. They are sent in buckets, each as soon as it is full.

    The last go first, since a backward pass finishes those first. Every rank sends the same buckets
    in the same order, however early or late it is given their tensors.
    """

    def __init__(self, ranks: Ranks, like: Sequence[Tensor]) -> None:
        self._ranks, self._like = ranks, like
        self._given: dict[int, Tensor] = {}
        self._waits: list[Callable[[], object]] = []
        self._buckets: list[list[int]] = []
        room = 0
        for place in reversed(range(len(like) if ranks.count > 1 else 0)):
            if room <= 0:
                self._buckets.append([])
                room = _BUCKET_BYTES
            self._buckets[-1].append(place)
            room -= like[place].nbytes

    def give(self, place: int, tensor: Tensor | None) -> None:
        """This rank's final part of one of the tensors. None stands for zeros."""
        self._given[place] = torch.zeros_like(self._like[place]) if tensor is None else tensor
        for bucket in self._buckets[len(self._waits) :]:
            if not all(each in self._given for each in bucket):
                break
            flat = torch.cat([self._given[each].flatten() for each in bucket])
            parts = flat.split([self._like[each].numel() for each in bucket])
            for each, part in zip(bucket, parts, strict=True):
                self._given[each] = part.view_as(self._like[each])
            self._waits.append(self._ranks.start_reducing(flat, group=self._ranks.gpus))

    def finish(self, tensors: Sequence[Tensor | None]) -> list[Tensor]:
        """Gives those of the tensors that were not given yet, and waits for all the sums."""
        for place, tensor in enumerate(tensors):
            if place not in self._given:
                self.give(place, tensor)
        for wait in self._waits:
            wait()
        return [self._given[place] for place in range(len(tensors))]


@contextmanager
def join_ranks(device_name: str) -> Iterator[Ranks]:
    device, count = choose_device(device_name), count_ranks()
    if count == 1:
        if device.type == "cuda" and (visible := torch.cuda.device_count()) > 1:
            advice = f"torchrun --standalone --nproc-per-node {visible} -m ncls_cli train FILE ..."
            log.info("using one of %d GPUs; for all of them, run: %s", visible, advice)
        yield Ranks(device)
        return
    if device.type == "cuda":
        require(":" not in device_name, "each rank takes a GPU of its own, so give --device cuda")
        device = choose_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}")
        torch.cuda.set_device(device)
    distributed.init_process_group("gloo", timeout=_PATIENCE)
    gpus = distributed.new_group(backend="nccl") if device.type == "cuda" else None
    yield Ranks(device, distributed.get_rank(), count, gpus)
    distributed.destroy_process_group()  # not after a fault, when NCCL would wait for the dead
