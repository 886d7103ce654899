"""The encoder metrics on WMT22: BERTScore beside the bert-score package, and what each can tell.

python -m benchmarks.learned_metrics [peer] [meaning]
"""

import random
import sys
import time
from dataclasses import replace

import numpy as np

from benchmarks.checks import corpus
from ncls_cli.backends.models import Models
from ncls_cli.backends.settings import Runtime
from ncls_cli.metrics.metric import Item, MetricOptions
from ncls_cli.metrics.scoring import Scorer

BERT = "google-bert/bert-base-multilingual-cased"
SENTENCE_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WAYS, RECORDS = ("en-zh", "zh-en"), 500


def prepared(name: str, way: str, precision: str) -> tuple[Scorer, list[Item]]:
    """One person's translation is the output, and another's is the reference."""
    encoders = {name: BERT if name == "bertscore" else SENTENCE_ENCODER}
    options = MetricOptions(encoders=encoders, models=Models(Runtime("cpu", precision)))
    scorer = Scorer("target_b", metrics=[name], options=replace(options, language=way[3:]))
    records = random.Random(0).sample(list(corpus(f"wmt22-{way}")), RECORDS)
    return scorer, [scorer.read(record)[0] for record in records]


def peer() -> None:
    """Both are timed after their models are loaded."""
    from bert_score import BERTScorer

    theirs = BERTScorer(model_type=BERT, num_layers=9, device="cpu")
    for way in WAYS:
        expected = np.empty(0)
        for precision in ("bert-score", "fp32", "bf16"):
            scorer, items = prepared("bertscore", way, "bf16" if precision == "bf16" else "fp32")
            texts = [item.output for item in items], [item.references[0] for item in items]
            if precision == "bert-score":
                start = time.perf_counter()
                found = expected = 100 * theirs.score(*texts)[2].numpy()
            else:
                scorer.opened["bertscore"].statistics(items[:1])
                start = time.perf_counter()
                found = scorer.opened["bertscore"].statistics(items)[:, 0]
            seconds, gap = time.perf_counter() - start, np.abs(found - expected).max()
            print(f"{way} {precision}: {found.mean():.3f} in {seconds:.1f} s, off by {gap:.4f}")


def meaning() -> None:
    for name in ("bertscore", "lase", "support"):
        for way in WAYS:
            scorer, items = prepared(name, way, "auto")
            others = [item.output for item in (*items[1:], items[0])]
            halves = [item.output[: len(item.output) // 2] for item in items]
            scores = []
            for texts in ([item.output for item in items], others, halves):
                changed = [replace(i, output=text) for i, text in zip(items, texts, strict=True)]
                scores.append(scorer.opened[name].statistics(changed)[:, 0])
            shuffled, cut = (np.mean(scores[0] > worse) for worse in scores[1:])
            print(f"{name} {way}: above another's {shuffled:.1%}, above its half {cut:.1%}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("peer", "meaning"):
        {"peer": peer, "meaning": meaning}[part]()
