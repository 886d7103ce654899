"""The text commands beside their peers: python -m benchmarks.text [PART ...]"""

import compileall
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from benchmarks.boundaries import boundary_f1
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.records import Source, get_text
from ncls_cli.text.criteria import CRITERIA, segment
from ncls_cli.text.extraction import METHODS, Extractor
from ncls_cli.text.script import Script
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import plain_tokens, split_words

T = TypeVar("T")

NCLS = [sys.executable, "-m", "ncls_cli"]
ROOT = Path(__file__).parent.parent
EXAMPLES = str(ROOT / "examples" / "en2zh.jsonl")

_STOCK_ROUGE = """
import json, lzma, sys
from rouge_score.rouge_scorer import RougeScorer
scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
records = map(json.loads, lzma.open(sys.argv[1]))
text = lambda value: value if isinstance(value, str) else "\\n".join(value)
rows = [scorer.score(text(record["target"]), text(record["output"])) for record in records]
print(json.dumps([round(100 * sum(r[k].fmeasure for r in rows) / len(rows), 2) for k in rows[0]]))
"""


def corpus_path(name: str) -> str:
    path = Path(os.environ.get("NCLS_TEST_DATA", "data")) / f"{name}.jsonl.xz"
    if not path.exists():
        sys.exit(f"there is no {path}; docs/benchmarks.md says what NCLS_TEST_DATA must hold")
    return str(path)


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The result, and the shortest time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return result, min(times)


def run(*command: str) -> Callable[[], bytes]:
    return lambda: subprocess.run(command, capture_output=True, check=True).stdout


def rouge() -> None:
    """Whole processes. Ours includes the bootstrap and the diagnostics."""
    path = corpus_path("cnndm-see2017")
    stock, stock_seconds = timed(run(sys.executable, "-c", _STOCK_ROUGE, path))
    ours, seconds = timed(run(*NCLS, "score", path))
    scores = [json.loads(ours)[key] for key in ("rouge1", "rouge2", "rougeL")]
    print(f"rouge-score  {json.loads(stock)}  {stock_seconds:.1f} s")
    print(f"ncls score   {scores}  {seconds:.1f} s  {stock_seconds / seconds:.1f} times as fast")


class _SumyTokenizer:
    """sumy's own needs a download. Ours is faster, and gives both sides the same sentences."""

    language = "english"
    to_sentences = staticmethod(split_sentences)
    to_words = staticmethod(plain_tokens)


def lexrank() -> None:
    """From a document's text to three sentences, in one process."""
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.summarizers.lex_rank import LexRankSummarizer

    records = list(Source([corpus_path("cnndm-1000")]).read(dict))
    documents, references = ([get_text(r, key) for r in records] for key in ("document", "summary"))
    tokenizer, summarizer, scorer = _SumyTokenizer(), LexRankSummarizer(), Rouge()

    def sumy(text: str) -> str:
        sentences = [Sentence(sentence, tokenizer) for sentence in split_sentences(text)]
        return "\n".join(map(str, summarizer(ObjectDocumentModel([Paragraph(sentences)]), 3)))

    systems: dict[str, Callable[[str], str]] = {"sumy": sumy}
    systems.update((method, Extractor(method, 3).summarize) for method in METHODS)
    times = {}
    for name, summarize in systems.items():
        outputs, times[name] = timed(partial(list[str], map(summarize, documents)))
        rows = [
            scorer.score(o, [r], Script.SPACED) for o, r in zip(outputs, references, strict=True)
        ]
        scores = [round(100 * fmean(column), 2) for column in zip(*rows, strict=True)]
        ratio = times["sumy"] / times[name]
        print(f"{name:11}  {scores}  {times[name]:.2f} s  {ratio:.1f} times as fast")


def boundaries() -> None:
    records = list(Source([corpus_path("ntrex")]).read(dict))
    for language in ("en", "zh"):
        f1 = boundary_f1([record[language] for record in records], language)
        print(f"{language}  sentence boundary F1 {f1:.2f}")


def scaling() -> None:
    """Seconds at 1 MB and at 10 MB of UTF-8. Linear time is a ratio of 10."""
    split_words("今天下雨")  # jieba loads its dictionary once
    patterns = ["word ", "a", ".", ". ", "It is. ", "今天下雨", "。"]
    for pattern in patterns:
        cells = []
        for criterion in (name for name in CRITERIA if name != "given"):
            small, large = (
                timed(partial(segment, pattern * (size // len(pattern.encode())), criterion, 30))[1]
                for size in (10**6, 10**7)
            )
            cells.append(f"{criterion} {small:.2f} {large:.2f}")
        print(f"{pattern!r:10}", " | ".join(cells))


def startup() -> None:
    """Whole processes on the thirty examples, the fastest of five."""
    compileall.compile_dir(ROOT / "ncls_cli", quiet=1)  # as pip does for a usual install
    for arguments in (
        "--help",
        "segment",
        "lexrank",
        "stats",
        "sample -n 1",
        "score --metric bleu --field target",
    ):
        _, seconds = timed(run(*NCLS, *arguments.split(), EXAMPLES), repeats=5)
        print(f"ncls {arguments}  {seconds:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rouge, lexrank, boundaries, scaling, startup)}
    for name in sys.argv[1:] or parts:
        print(f"\n{name}")
        parts[name]()
