"""The parts that score int8, or bf16 on a GPU, against fp32. Not being timed, each runs once."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.speed.common import ARXIV, FOLDER, GPU, PRECISIONS, save
from benchmarks.speed.models import BART
from benchmarks.text import NCLS, corpus_path, run
from ncls_cli.engines.compiled.library import chosen_set, load
from ncls_cli.jsonl import Record
from ncls_cli.records import Source, join_segments
from recipes.starter.held_out import held_out

_BART_ARTICLES = 100


def _compare(
    name: str, records: Iterable[Record], command: Sequence[str], settings: Sequence[str]
) -> None:
    """A setting is a precision, and may name the kernels too, as "int8 avx2" does."""
    inputs = save(FOLDER / "quality" / f"{name}.jsonl", records)
    outputs = [inputs.with_name(f"{name} {setting}.jsonl") for setting in settings]
    for setting, path in zip(settings, outputs, strict=True):
        precision, *kernels = setting.split()
        prefix = ["env", *(f"NCLS_KERNELS={each}" for each in kernels), *NCLS]
        path.write_bytes(run(*prefix, *command, "--precision", precision, str(inputs))())
    scores = run(*NCLS, "score", "--metric", "rouge", "--metric", "bleu", *map(str, outputs))()
    for setting, line in zip(settings, scores.splitlines(), strict=True):
        found = json.loads(line)
        print(f"  {name:16} {setting:10} {found['rouge1']:6.2f} {found['bleu']:6.2f}", flush=True)


def quality(repeats: int) -> None:
    corpora = Path(corpus_path("ntrex")).parent
    settings = ["fp32", PRECISIONS[-1]]
    if not GPU and load("avx2") and chosen_set() != "avx2":
        settings.append("int8 avx2")
    print("\nstarter on the arXiv test split and NTREX's sentences: ROUGE-1, BLEU")
    for corpus, command in (("arxiv", "decode"), ("sentences", "translate")):
        for name in (f"{corpus}-en2zh", f"{corpus}-zh2en"):
            records = held_out(corpora, ARXIV, name, "test")
            _compare(name, records, [command, "-m", "starter"], settings)


def bart_quality(repeats: int) -> None:
    articles = list(Source([corpus_path("cnndm-1000")]).read(dict))[-_BART_ARTICLES:]
    print(f"\n{BART} on {len(articles)} CNN/DailyMail articles: ROUGE-1, BLEU")
    records = ({"document": r["document"], "target": join_segments(r["summary"])} for r in articles)
    _compare("cnndm", records, ["decode", "-m", BART], ["fp32", PRECISIONS[-1]])
