import argparse
import platform
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from statistics import fmean

import torch

from benchmarks.speed.models import BART, SHAPES, save_base, save_ctranslate2
from benchmarks.speed.process import CORES, measure
from benchmarks.text import EXAMPLES, NCLS, corpus_path, run, timed
from ncls_cli.errors import NclsError
from ncls_cli.files import open_for_writing
from ncls_cli.jsonl import Record
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.model.hardware import choose_device, has_bf16
from ncls_cli.model.pretrained.hub import read_tokenizer
from ncls_cli.records import Source, get_text, write_records
from ncls_cli.text.script import Script

FOLDER = Path("runs/bench")
ARXIV = Path("data/arxiv")
DEVICE = choose_device("auto")
GPU = DEVICE.type == "cuda"
PRECISIONS = ["auto"] if GPU else ["auto", "int8"]
SCALE = 32 if GPU else max(1, CORES // 2)  # of the inputs, so that a run lasts some seconds


def save(path: Path, records: Iterable[Record]) -> Path:
    with open_for_writing(path) as stream:
        write_records(records, stream)
    return path


def decode(engine: str, **arguments: object) -> Record:
    return measure("engines", engine=engine, device=DEVICE.type, **arguments)


class Race:
    """Every engine on one model and one file of inputs."""

    def __init__(self, name: str, ours: object, theirs: str, texts: list[str], length: int | None):
        self.name, self.ours, self.theirs, self.count = name, ours, theirs, len(texts)
        tokenizer, self.converted = read_tokenizer(theirs), FOLDER / name / "ctranslate2"
        ids = tokenizer(texts, truncation=True, max_length=1024)["input_ids"]
        tokens = map(tokenizer.convert_ids_to_tokens, ids)
        records = ({"text": text, "tokens": each} for text, each in zip(texts, tokens, strict=True))
        self.inputs = {"inputs": save(FOLDER / name / "inputs.jsonl", records), "length": length}
        save_ctranslate2(theirs, self.converted, "float16" if GPU else "int8")

    @cached_property
    def layout(self) -> Record:
        """CTranslate2's fastest, among workers and batch sizes."""
        workers = [1] if GPU else [n for n in (1, 2, 4, 8, 16) if n <= CORES]
        batches = (64, 256, 1024) if GPU else (4, 8, 16, 32) if self.inputs["length"] else (1, 4)
        layouts = [
            {"workers": count, "batch": batch}
            for count in workers
            for batch in batches
            if count * batch <= self.count
        ]
        return max(layouts, key=lambda layout: self._ctranslate2(layout, trial=True)["speed"])

    def _ctranslate2(self, layout: Record, trial: bool = False) -> Record:
        count = layout["workers"] * layout["batch"] if trial else self.count
        return decode("ctranslate2", model=self.converted, count=count, **self.inputs, **layout)

    def run(self, repeats: int) -> None:
        batch = min(self.count, 16 * SCALE) if self.inputs["length"] else min(4, self.count)
        peer = "CTranslate2, {workers} workers, batches of {batch}".format(**self.layout)

        def ours(precision: str) -> Callable[[], Record]:
            settings = {"model": self.ours, "precision": precision, **self.inputs}
            return lambda: decode("ncls", count=self.count, **settings)

        engines = {
            "transformers fp32": lambda: decode(
                "transformers", model=self.theirs, count=batch, batch=batch, **self.inputs
            ),
            peer: lambda: self._ctranslate2(self.layout),
            **{f"ncls {precision}": ours(precision) for precision in PRECISIONS},
        }
        # In turns, so that a slow minute falls on all alike.
        rounds = [{name: engine() for name, engine in engines.items()} for _ in range(repeats)]
        speeds = {name: max(each[name]["speed"] for each in rounds) for name in engines}
        print(f"\n{self.name}: documents/s, over transformers, over CTranslate2, start-up, memory")
        for name, speed in speeds.items():
            print(
                f"  {name:40} {speed:8.2f} {speed / speeds['transformers fp32']:6.2f}x "
                f"{speed / speeds[peer]:5.2f}x {min(r[name]['start_up'] for r in rounds):5.1f} s "
                f"{max(r[name]['megabytes'] for r in rounds):6.0f} MB"
            )


def base_model(name: str) -> Path:
    if not (FOLDER / name / "ncls").exists():
        save_base(SHAPES[name], FOLDER / name)
    return FOLDER / name


def shapes(repeats: int) -> None:
    for name, count in (("zh2en", 128), ("en2zh", 64)):
        shape, folder = SHAPES[name], base_model(name)
        texts = shape.texts(count * SCALE, shape.source - 1)
        Race(name, folder / "ncls", str(folder / "transformers"), texts, shape.output).run(repeats)


def bart(repeats: int) -> None:
    articles = list(Source([corpus_path("ntrex")]).read(lambda record: " ".join(record["en"])))
    Race("bart", BART, BART, articles[: 8 * SCALE], None).run(repeats)


def training(repeats: int) -> None:
    shape, folder, rows = SHAPES["zh2en"], base_model("zh2en"), 1024 if GPU else 40
    texts = shape.texts(20 * rows, shape.source - 1), shape.texts(20 * rows, shape.output, seed=2)
    pairs = ({"document": text, "target": title} for text, title in zip(*texts, strict=True))
    vocabulary = folder / "ncls" / "vocab.jsonl"
    flags = [save(folder / "train.jsonl", pairs), "--batch-tokens", str(rows * shape.source)]
    flags += ["--source-vocab", vocabulary, "--target-vocab", vocabulary, "--source-lang", "de"]
    flags += ["--preset", "base", "--optimizer", "adam", "--set", "rotary=false"]
    theirs = {"engine": "transformers", "model": folder / "transformers", "rows": rows}
    engines: dict[str, Record] = {"transformers fp32": {**theirs, "bf16": False}}
    if has_bf16(DEVICE):  # emulated, it is many times slower than fp32
        engines["transformers bf16"] = {**theirs, "bf16": True}
    engines["ncls"] = {"engine": "ncls", "arguments": flags}
    speeds = dict.fromkeys(engines, 0.0)
    for name in list(engines) * repeats:
        found = measure("training", device=DEVICE, steps=20 if GPU else 3, **engines[name])
        speeds[name] = max(speeds[name], found["speed"])
    print("\ntraining Transformer base with Adam: tokens/s, and ours over them")
    for name, speed in speeds.items():
        print(f"  {name:40} {speed:8.0f} {speeds['ncls'] / speed:6.2f}x")


def small(repeats: int) -> None:
    flags = ["--preset", "small", ARXIV / "en2zh" / "valid.jsonl"]
    runs = [
        measure("training", engine="ncls", arguments=flags, device=DEVICE, steps=30)
        for _ in range(repeats)
    ]
    print(f"\nthe small preset on arXiv: {max(each['speed'] for each in runs):.0f} tokens/s")


def quality(repeats: int) -> None:
    print("\nstarter on the arXiv test split: ROUGE-1, documents/s")
    for direction, script in (("en2zh", Script.HAN), ("zh2en", Script.SPACED)):
        records = list(Source([str(ARXIV / direction / "test.jsonl")]).read(dict))
        texts = ({"text": get_text(record, "document"), "tokens": []} for record in records)
        inputs = {"inputs": save(FOLDER / "arxiv.jsonl", texts), "count": len(records)}
        for precision in ("fp32", "bf16", *PRECISIONS[1:]):
            found = decode("ncls", model="starter", length=None, precision=precision, **inputs)
            rouge, pairs = Rouge(), zip(found["outputs"], records, strict=True)
            score = fmean(rouge.score(text, [r["target"]], script)[0] for text, r in pairs)
            print(f"  {direction} {precision:5} {100 * score:6.2f} {found['speed']:7.1f}")


def memory(repeats: int) -> None:
    shape = SHAPES["zh2en"]
    print(f"\npeak memory, with {measure('process')['megabytes']:.0f} MB for torch alone")
    for count in (64 * SCALE, 640 * SCALE):
        texts = ({"text": text, "tokens": []} for text in shape.texts(count, shape.source - 1))
        inputs = {"inputs": save(FOLDER / "many.jsonl", texts), "length": shape.output}
        model = base_model("zh2en") / "ncls"
        found = decode("ncls", model=model, count=count, precision=PRECISIONS[-1], **inputs)
        print(f"  {count:6} documents {found['megabytes']:6.0f} MB")


def start_up(repeats: int) -> None:
    one = save(FOLDER / "one.jsonl", [next(Source([EXAMPLES]).read(dict))])
    commands = [sys.executable, "-c", "import torch"], [*NCLS, "decode", "-m", "starter", str(one)]
    torch_alone, ours = (timed(run(*command), 2 * repeats + 1)[1] for command in commands)
    print(f"\none record through starter: {ours:.2f} s, and import torch {torch_alone:.2f} s")


PARTS = {f.__name__: f for f in (shapes, bart, quality, memory, start_up, training, small)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("parts", nargs="*", help=f"of: {' '.join(PARTS)}")
    parser.add_argument("--repeats", type=int, default=2, help="the fastest is reported")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")
    capability = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    hardware = torch.cuda.get_device_name() if GPU else f"{CORES} cores, {capability}"
    print(f"{hardware}, {'with' if has_bf16(DEVICE) else 'no'} bf16, torch {torch.__version__}")
    for part in options.parts or PARTS:
        try:
            PARTS[part](options.repeats)
        except (SystemExit, NclsError) as missing:
            print(f"\n{part} was not run: {missing}")
        sys.stdout.flush()
