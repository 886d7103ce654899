"""The parts that score each precision against fp32. They are not timed, so they run once."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.speed.common import ARXIV, FOLDER, PRECISIONS, save
from benchmarks.speed.models import BART
from benchmarks.text import NCLS, corpus_path, run
from ncls_cli.jsonl import Record
from ncls_cli.records import Source, join_segments
from recipes.starter.held_out import held_out

_BART_ARTICLES = 100


def _compare(
    name: str, records: Iterable[Record], command: Sequence[str], precisions: Sequence[str]
) -> None:
    inputs = save(FOLDER / "quality" / f"{name}.jsonl", records)
    outputs = [inputs.with_name(f"{name}-{precision}.jsonl") for precision in precisions]
    for precision, path in zip(precisions, outputs, strict=True):
        path.write_bytes(run(*NCLS, *command, "--precision", precision, str(inputs))())
    scores = run(*NCLS, "score", "--metric", "rouge", "--metric", "bleu", *map(str, outputs))()
    for precision, line in zip(precisions, scores.splitlines(), strict=True):
        found = json.loads(line)
        print(f"  {name:16} {precision:5} {found['rouge1']:6.2f} {found['bleu']:6.2f}", flush=True)


def quality(repeats: int) -> None:
    corpora = Path(corpus_path("ntrex")).parent
    print("\nstarter on the arXiv test split and NTREX's sentences: ROUGE-1, BLEU")
    for corpus, command in (("arxiv", "decode"), ("sentences", "translate")):
        for name in (f"{corpus}-en2zh", f"{corpus}-zh2en"):
            records = held_out(corpora, ARXIV, name, "test")
            _compare(name, records, [command, "-m", "starter"], ["fp32", "bf16", *PRECISIONS[1:]])


def bart_quality(repeats: int) -> None:
    articles = list(Source([corpus_path("cnndm-1000")]).read(dict))[-_BART_ARTICLES:]
    print(f"\n{BART} on {len(articles)} CNN/DailyMail articles: ROUGE-1, BLEU")
    records = ({"document": r["document"], "target": join_segments(r["summary"])} for r in articles)
    _compare("cnndm", records, ["decode", "-m", BART], ["fp32", PRECISIONS[-1]])
