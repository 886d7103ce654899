"""One engine training for a few updates. Run by `process.measure`."""

import contextlib
import io
import json
import tempfile
import time
from statistics import median
from typing import Any

from benchmarks.speed.models import SHAPES
from benchmarks.speed.process import answer
from ncls_cli.jsonl import Record

_WARM_UP = 2  # updates


def ncls(arguments: list[str], device: str, steps: int) -> list[float]:
    """The command itself, and the speeds that it reports."""
    from ncls_cli.commands import main

    output = io.TextIOWrapper(io.BytesIO())
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(output):
        flags = ["--out", folder, "--device", device, "--steps", str(steps), "--set", "log_every=1"]
        main(["train", *arguments, *flags], standalone_mode=False)
    output.seek(0)
    return [r["tokens_per_second"] for r in map(json.loads, output) if r["event"] == "train"]


def transformers(model: str, rows: int, bf16: bool, device: str, steps: int) -> list[float]:
    import torch

    from ncls_cli.model.pretrained.hub import read_network

    shape, network = SHAPES["zh2en"], read_network(model).to(device).train()
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-4, fused=True)
    speeds = []
    for _ in range(steps):
        start = time.perf_counter()
        source, labels = (
            torch.randint(5, shape.vocabulary, (rows, length)).to(device)
            for length in (shape.source, shape.output + 1)
        )
        with torch.autocast(source.device.type, torch.bfloat16, enabled=bf16):
            loss = network(source, torch.ones_like(source), labels=labels, use_cache=False).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        speeds.append((source.numel() + labels.numel()) / (time.perf_counter() - start))
    return speeds


def train(engine: str, steps: int, **settings: Any) -> Record:
    run: Any = ncls if engine == "ncls" else transformers
    return {"speed": median(run(steps=_WARM_UP + steps, **settings)[_WARM_UP:])}


if __name__ == "__main__":
    answer(train)
