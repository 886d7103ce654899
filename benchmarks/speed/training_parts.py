"""The parts that time training. Each takes the number of runs, of which the fastest counts."""

from benchmarks.speed.common import ARXIV, DEVICE, GPU, base_model, save
from benchmarks.speed.models import SHAPES
from benchmarks.speed.process import measure
from ncls_cli.jsonl import Record
from ncls_cli.model.hardware import has_bf16


def _compare(label: str, pair: tuple[Record, Record], steps: int, repeats: int) -> None:
    speeds = [measure("training", device=DEVICE, steps=steps, **each) for each in pair * repeats]
    first, second = (max(each["speed"] for each in speeds[place::2]) for place in (0, 1))
    print(f"  {label:5} {first:8.0f} {second:8.0f} {first / second:6.2f}x", flush=True)


def training(repeats: int) -> None:
    shape, folder, rows = SHAPES["zh2en"], base_model("zh2en"), 1024 if GPU else 40
    texts = shape.texts(20 * rows, shape.source - 1), shape.texts(20 * rows, shape.output, seed=2)
    pairs = ({"document": text, "target": title} for text, title in zip(*texts, strict=True))
    vocabulary = folder / "ncls" / "vocab.jsonl"
    flags = [save(folder / "train.jsonl", pairs), "--batch-tokens", str(rows * shape.source)]
    flags += ["--source-vocab", vocabulary, "--target-vocab", vocabulary, "--source-lang", "de"]
    flags += ["--preset", "base", "--optimizer", "adam", "--set", "rotary=false"]
    print(
        "\ntraining Transformer base with Adam: tokens/s of ncls and transformers, and their ratio"
    )
    # Without bf16, the default is the training kernels where they run, and transformers has fp32.
    for precision in ("bf16" if has_bf16(DEVICE) else "auto", "fp32"):
        ours = {"engine": "ncls", "arguments": [*flags, "--precision", precision]}
        theirs = {"engine": "transformers", "model": folder / "transformers", "rows": rows}
        _compare(
            precision, (ours, theirs | {"bf16": precision == "bf16"}), 20 if GPU else 3, repeats
        )


def copy_training(repeats: int) -> None:
    flags = ["--preset", "small", ARXIV / "en2zh" / "valid.jsonl"]
    print("\nthe small preset on arXiv: tokens/s with --copy and without, and their ratio")
    copying, plain = ({"engine": "ncls", "arguments": each} for each in ([*flags, "--copy"], flags))
    _compare("auto", (copying, plain), 30, repeats)
