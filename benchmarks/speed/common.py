"""The device, the folders and the files that the parts share."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.speed.models import SHAPES, save_base
from benchmarks.speed.process import CORES, measure
from ncls_cli.files import open_for_writing
from ncls_cli.jsonl import Record
from ncls_cli.model.hardware import choose_device, has_bf16
from ncls_cli.records import write_records

FOLDER = Path("runs/bench")
ARXIV = Path("data/arxiv")
DEVICE = choose_device("auto")
GPU = DEVICE.type == "cuda"
FLOATS = "bf16" if has_bf16(DEVICE) else "fp32"
PRECISIONS = [FLOATS] if GPU else [FLOATS, "int8"]  # the last is the default
SCALE = 32 if GPU else max(1, CORES // 2)  # of the inputs, so that a run lasts some seconds


def save(path: Path, records: Iterable[Record]) -> Path:
    with open_for_writing(path) as stream:
        write_records(records, stream)
    return path


def save_texts(name: str, texts: Iterable[str]) -> Path:
    return save(FOLDER / f"{name}.jsonl", ({"text": text, "tokens": []} for text in texts))


def decode(
    engine: str, environment: dict[str, str] | None = None, /, **arguments: object
) -> Record:
    return measure("engines", environment, engine=engine, device=DEVICE.type, **arguments)


def base_model(name: str) -> Path:
    if not (FOLDER / name / "ncls").exists():
        save_base(SHAPES[name], FOLDER / name)
    return FOLDER / name
