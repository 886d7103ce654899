"""ROUGE of three chosen sentences on each half of cnndm-1000. --tune searches on the first half."""

import argparse
import os
import random
from pathlib import Path
from statistics import fmean

from ncls_cli.metrics.rouge import Rouge
from ncls_cli.records import Source, get_text
from ncls_cli.text.extraction import Extractor, Method
from ncls_cli.text.salience import WEIGHTS
from ncls_cli.text.script import Script
from ncls_cli.text.sentences import split_sentences

Pairs = list[tuple[str, str]]

_PREAMBLE = 5  # sentences, each from another article


def rouge(method: Method, pairs: Pairs) -> list[float]:
    summarize, score = Extractor(method, 3).summarize, Rouge().score
    rows = [score(summarize(text), [summary], Script.SPACED) for text, summary in pairs]
    return [round(100 * fmean(column), 2) for column in zip(*rows, strict=True)]


def with_preamble(pairs: Pairs) -> Pairs:
    """The same articles, with their point made late."""
    rng = random.Random(0)
    others = [sentence for text, _ in pairs for sentence in split_sentences(text)]
    return [("\n".join([*rng.sample(others, _PREAMBLE), text]), summary) for text, summary in pairs]


def tune(pairs: Pairs) -> None:
    """One weight at a time. The articles as they are count twice as much as the late ones."""
    late = with_preamble(pairs)

    def merit() -> float:
        return 2 * rouge("salience", pairs)[0] + rouge("salience", late)[0]

    best = merit()
    for step in (2.0, 1.4):
        for name in WEIGHTS:
            for factor in (step, 1 / step):
                while True:
                    before, WEIGHTS[name] = WEIGHTS[name], WEIGHTS[name] * factor
                    if (found := merit()) <= best:
                        WEIGHTS[name] = before
                        break
                    best = found
        print({name: round(weight, 2) for name, weight in WEIGHTS.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true")
    path = Path(os.environ.get("NCLS_TEST_DATA", "data")) / "cnndm-1000.jsonl.xz"
    records = Source([str(path)]).read(dict)
    pairs = [(get_text(record, "document"), get_text(record, "summary")) for record in records]
    if parser.parse_args().tune:
        tune(pairs[:500])
        return
    methods: tuple[Method, ...] = ("lead", "lexrank", "salience")
    parts = {
        "first": pairs[:500],
        "second": pairs[500:],
        "second, late": with_preamble(pairs[500:]),
    }
    for name, part in parts.items():
        for method in methods:
            print(f"{name:13} {method:9}", *rouge(method, part))


if __name__ == "__main__":
    main()
