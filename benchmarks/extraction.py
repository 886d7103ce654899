"""ROUGE of three chosen sentences, in English and through a translator. --tune finds weights."""

import argparse
import os
import random
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from math import inf
from pathlib import Path
from statistics import fmean, stdev

import ncls_cli
from ncls_cli.jsonl import Record
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.records import Source
from ncls_cli.text.candidates import candidates_of
from ncls_cli.text.extraction import Extractor, Method
from ncls_cli.text.salience import WEIGHTS, Salience
from ncls_cli.text.script import Script
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import plain_tokens

METHODS: tuple[Method, ...] = ("lead", "lexrank", "salience")

_PREAMBLE = 5  # sentences, each from another article
_MOST = {"title": 4.0}  # ROUGE would have more, and the summary would only repeat the title
_STEM_LETTERS = 6
_LEAST_TRANSLATED = 0.8  # of an article's sentences, for it to be tuned on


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


def _stems(text: str) -> Counter[str]:
    return Counter(token[:_STEM_LETTERS] for token in plain_tokens(text))


class Example:
    """An article whose choice can be scored quickly under any weights."""

    def __init__(self, record: Record, reference: str, english: Callable[[str], str]) -> None:
        candidates = candidates_of(record["document"], record.get("title", ""))
        self._salience = Salience(candidates, record.get("title", ""))
        self._sentences = [_stems(english(each.body)) for each in candidates]
        self._reference = _stems(reference)
        self.translated = fmean(map(bool, self._sentences))

    def rouge_1(self) -> float:
        places = (place for place in self._salience.ranked() if self._sentences[place])
        chosen = sum((self._sentences[place] for place in islice(places, 3)), Counter[str]())
        return 200 * (chosen & self._reference).total() / (chosen + self._reference).total()


def training_examples() -> list[list[Example]]:
    """English articles, the same made late, and Chinese ones whose sentences have translations."""
    news = list(corpus("cnndm-1000"))[:500]
    pairs = (each for each in corpus("parallel-more") if each["id"].startswith("milwatch"))
    by_ending = {each["zh"][-20:]: each["en"] for each in pairs}  # a dateline may have been cut
    chinese = [
        Example(each, each["target"], lambda sentence: by_ending.get(sentence[-20:], ""))
        for each in corpus("milwatch-zh-en")
        if each["split"] == "train"
    ]
    return [
        [Example(each, each["summary"], str) for each in news],
        [Example(each, each["summary"], str) for each in with_preamble(news)],
        [each for each in chinese if each.translated >= _LEAST_TRANSLATED],
    ]


def tune() -> None:
    """One weight at a time. The articles as they are count twice as much as the late ones."""
    parts = training_examples()

    def merit() -> float:
        english, late, chinese = (fmean(each.rouge_1() for each in part) for part in parts)
        return 2 * english + late + 2 * chinese

    best = merit()
    for step in (2.0, 1.4):
        for name in WEIGHTS:
            for factor in (step, 1 / step):
                while True:
                    before, WEIGHTS[name] = WEIGHTS[name], WEIGHTS[name] * factor
                    if WEIGHTS[name] > _MOST.get(name, inf) or (found := merit()) <= best:
                        WEIGHTS[name] = before
                        break
                    best = found
        print(f"{best / 5:.2f}", {name: round(weight, 2) for name, weight in WEIGHTS.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="cnndm, milwatch, or by default both")
    parser.add_argument("--translator", default="starter")
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    if arguments.tune:
        tune()
        return
    parts = arguments.parts or ["cnndm", "milwatch"]
    if "cnndm" in parts:
        in_english()
    if "milwatch" in parts:
        through(arguments.translator)


if __name__ == "__main__":
    main()
