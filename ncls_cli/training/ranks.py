"""The processes of one run, as torchrun starts them. A run without it has one rank."""

import logging
import os
from collections.abc import Iterator, Sequence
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
            self._reduce(tensor, op=distributed.ReduceOp.MAX)
        return tensor.tolist()

    def summed(self, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
        if self.count == 1:
            return tensors
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        self._reduce(flat, group=self.gpus)
        parts = flat.split([tensor.numel() for tensor in tensors])
        return [part.view_as(tensor) for part, tensor in zip(parts, tensors, strict=True)]

    def copy_from_leader(self, tensors: Sequence[Tensor]) -> None:
        """One seed does not give quite the same random weights on every processor."""
        if self.count > 1:
            parts = tensors if self.leads else [tensor.zero_() for tensor in tensors]
            for tensor, leaders in zip(tensors, self.summed(parts), strict=True):
                tensor.copy_(leaders)

    def _reduce(self, tensor: Tensor, **options: Any) -> None:
        try:
            distributed.all_reduce(tensor, **options)
        except RuntimeError as error:
            cause = " ".join(str(error).split())[:500]
            raise NclsError(f"rank {self.own} has lost another rank ({cause})") from None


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
