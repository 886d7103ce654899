"""The parts that time decoding. Each takes the number of runs, of which the fastest counts."""

import compileall
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.speed.common import (
    ARXIV,
    FOLDER,
    GPU,
    PRECISIONS,
    SCALE,
    base_model,
    decode,
    save,
    save_texts,
)
from benchmarks.speed.models import BART, SHAPES
from benchmarks.speed.process import measure
from benchmarks.speed.race import Race
from benchmarks.text import NCLS, ROOT, corpus_path, run, timed
from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.engines.compiled.library import load
from ncls_cli.model.folder import open_folder
from ncls_cli.model.storage import load_model, save_model
from ncls_cli.records import Source, get_text


def _race_shapes(repeats: int, counts: tuple[int, int], **conditions: Any) -> None:
    if (ceiling := conditions.get("ceiling")) and (GPU or not load(ceiling)):
        sys.exit(f"it is for a CPU on which the {ceiling} kernels run")
    for (name, shape), count in zip(SHAPES.items(), counts, strict=True):
        folder, texts = base_model(name), shape.texts(count, shape.source - 1)
        models = folder / "ncls", str(folder / "transformers")
        Race(name, *models, texts, shape.output, **conditions).run(repeats)


def shapes(repeats: int) -> None:
    _race_shapes(repeats, (128 * SCALE, 64 * SCALE))


def vnni(repeats: int) -> None:
    _race_shapes(repeats, (128 * SCALE, 64 * SCALE), ceiling="avx512_vnni")


def avx2(repeats: int) -> None:
    _race_shapes(repeats, (128 * SCALE, 64 * SCALE), ceiling="avx2")


def single(repeats: int) -> None:
    _race_shapes(repeats, (32, 8), one_at_a_time=True)


def bart(repeats: int) -> None:
    articles = list(Source([corpus_path("ntrex")]).read(lambda record: " ".join(record["en"])))
    Race("bart", BART, BART, articles[: 8 * SCALE], None).run(repeats)


def copy_decoding(repeats: int) -> None:
    """Every output has one length, so that the two models do the same work."""
    model = load_model(open_folder(STARTER_FOLDER))
    model.config = replace(model.config, network=replace(model.config.network, copy=False))
    weights = {name: each for name, each in model.network.weights().items() if "copier" not in name}
    save_model(model, plain := FOLDER / "starter-without-copy", weights)
    papers = Source([str(ARXIV / "en2zh" / "valid.jsonl")])
    texts = list(papers.read(lambda record: get_text(record, "document")))[: 512 * SCALE]
    inputs = {"inputs": save_texts("abstracts", texts), "count": len(texts), "length": 20}
    print("\nstarter: documents/s with its copier and without, and their ratio")
    for precision in PRECISIONS:
        speeds = [
            decode("ncls", model=each, precision=precision, **inputs)["speed"]
            for each in ("starter", plain) * repeats
        ]
        copying, without = max(speeds[::2]), max(speeds[1::2])
        print(f"  {precision:5} {copying:8.1f} {without:8.1f} {copying / without:6.2f}x")


def memory(repeats: int) -> None:
    shape = SHAPES["zh2en"]
    print(f"\npeak memory in {PRECISIONS[-1]}")
    for count in (64 * SCALE, 640 * SCALE):
        texts = shape.texts(count, shape.source - 1)
        inputs = {"inputs": save_texts("many", texts), "length": shape.output}
        model = base_model("zh2en") / "ncls"
        found = decode("ncls", model=model, count=count, precision=PRECISIONS[-1], **inputs)
        print(f"  {count:6} documents {found['megabytes']:6.0f} MB")


def start_up(repeats: int) -> None:
    """Whole processes, in turns, so that a slow minute falls on all alike."""
    compileall.compile_dir(ROOT / "ncls_cli", quiet=1)  # as an install does, and torch's has
    article = str(ROOT / "examples" / "articles" / "floods.md")
    record = str(save(FOLDER / "one.jsonl", [{"document": Path(article).read_text("utf-8")}]))
    commands = {
        "summarize": ["summarize", "--translator", "starter", article],
        "translate": ["translate", "-m", "starter", record],
        "decode": ["decode", "-m", "starter", record],
    }
    processes = {name: [*NCLS, *arguments] for name, arguments in commands.items()}
    processes["torch"] = [sys.executable, "-c", "import torch"]
    rounds = [
        {name: timed(run(*process))[1] for name, process in processes.items()}
        for _ in range(2 * repeats + 1)
    ]
    seconds = {name: min(each[name] for each in rounds) for name in processes}
    print("\none article through starter: time, its share of importing torch, and peak memory")
    for name, arguments in commands.items():
        share, peak = seconds[name] / seconds["torch"], measure("command", arguments=arguments)
        print(f"  {name:12} {seconds[name]:5.2f} s {share:5.2f} {peak['megabytes']:6.0f} MB")
    print(f"  import torch {seconds['torch']:5.2f} s")
