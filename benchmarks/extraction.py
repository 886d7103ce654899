"""ROUGE of three chosen sentences, in English and through a translator."""

import argparse
import os
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, stdev

import ncls_cli
from ncls_cli.jsonl import Record
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.records import Source
from ncls_cli.text.extraction import Extractor, Method
from ncls_cli.text.script import Script
from ncls_cli.text.sentences import split_sentences

METHODS: tuple[Method, ...] = ("lead", "lexrank", "salience")

_PREAMBLE = 5  # sentences, each from another article


def corpus(name: str) -> Iterator[Record]:
    path = Path(os.environ.get("NCLS_TEST_DATA", "data")) / f"{name}.jsonl.xz"
    return iter(Source([str(path)]).read(dict))


def with_preamble(records: list[Record]) -> list[Record]:
    """The same articles, with their point made late."""
    rng = random.Random(0)
    others = [sentence for each in records for sentence in split_sentences(each["document"])]
    return [
        each | {"document": "\n".join([*rng.sample(others, _PREAMBLE), each["document"]])}
        for each in records
    ]


def report(name: str, outputs: dict[Method, list[str]], references: list[str]) -> None:
    """ROUGE-1/2/L, and the lead of salience in ROUGE-1 with its 95% interval."""
    score = Rouge().score
    rows = {
        method: [score(text, [references[n]], Script.SPACED) for n, text in enumerate(texts)]
        for method, texts in outputs.items()
    }
    for method, own in rows.items():
        means = " / ".join(f"{100 * fmean(column):.2f}" for column in zip(*own, strict=True))
        line = f"{name:16} {method:9} {means}"
        if method != "salience":
            leads = [100 * (a[0] - b[0]) for a, b in zip(rows["salience"], own, strict=True)]
            margin = 1.96 * stdev(leads) / len(leads) ** 0.5
            line += f"   salience {fmean(leads):+.2f} ± {margin:.2f}"
        print(line, flush=True)


def in_english() -> None:
    records = list(corpus("cnndm-1000"))[500:]
    for name, part in ("cnndm", records), ("cnndm, late", with_preamble(records)):
        outputs = {
            method: [Extractor(method, 3).summarize(each["document"]) for each in part]
            for method in METHODS
        }
        report(name, outputs, [each["summary"] for each in part])


def through(translator: str) -> None:
    records = [each for each in corpus("milwatch-zh-en") if each["split"] == "test"]
    inputs = [{"title": each["title"], "document": each["document"]} for each in records]
    outputs = {
        method: [
            each["output"]
            for each in ncls_cli.summarize(inputs, method=method, translator=translator)
        ]
        for method in METHODS
    }
    report("milwatch", outputs, [each["target"] for each in records])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="cnndm, milwatch, or by default both")
    parser.add_argument("--translator", default="starter")
    arguments = parser.parse_args()
    parts = arguments.parts or ["cnndm", "milwatch"]
    if "cnndm" in parts:
        in_english()
    if "milwatch" in parts:
        through(arguments.translator)


if __name__ == "__main__":
    main()
