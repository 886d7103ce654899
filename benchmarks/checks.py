"""How often check warns of people's translations, and of the same with an error planted.

The rules were developed on `valid`, the WMT18-20 news pairs. `test` is WMT22 and NTREX.
"""

import argparse
import os
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import planted
from ncls_cli.checking.checker import Checker, Pair
from ncls_cli.jsonl import Record
from ncls_cli.records import Source

Planter = Callable[[Pair, random.Random], Pair | None]


def corpus(name: str) -> Iterator[Record]:
    folder = Path(os.environ.get("NCLS_TEST_DATA", "data"))
    return Source([str(folder / f"{name}.jsonl.xz")]).read(dict)


def translations(split: str) -> dict[str, list[Pair]]:
    pair = partial(Pair, is_translation=True)
    if split == "valid":
        both = [(r["en"], r["zh"]) for r in corpus("parallel-en-zh") if r["id"].startswith("wmt18")]
    else:
        both = [each for r in corpus("ntrex") for each in zip(r["en"], r["zh"], strict=True)]
    name = "wmt18-20" if split == "valid" else "ntrex"
    sets = {
        f"{name} en-zh": [pair(zh, en, "zh") for en, zh in both],
        f"{name} zh-en": [pair(en, zh, "en") for en, zh in both],
    }
    if split == "test":
        for way in ("en-zh", "zh-en"):
            sets[f"wmt22 {way}"] = [
                pair(r["target"], r["document"], way[3:]) for r in corpus(f"wmt22-{way}")
            ]
    return sets


def planters(pairs: list[Pair]) -> dict[str, tuple[Planter, str]]:
    """By name, each with the kind of warning that counts as finding its error."""
    in_the_news = {place[0] for pair in pairs for place in planted.places_in(pair)}
    return {
        "digit": (planted.changed_digit, "number"),
        "place": (partial(planted.changed_place, among=in_the_news), "name"),
        "any place": (planted.changed_place, "name"),
        "negation": (planted.lost_negation, "negation"),
        "shared negation": (planted.lost_shared_negation, "negation"),
        "half": (planted.lost_half, "omission"),
    }


def kinds_of(pairs: list[Pair]) -> list[set[str]]:
    return [{warning.kind for warning in each} for each in Checker().check(pairs)]


def measure(pairs: list[Pair]) -> tuple[Counter[str], Counter[str]]:
    """For each row of the table: how many pairs got the warning, and how many were tried."""
    warned, tried, rng = Counter[str](), Counter[str](), random.Random(0)
    for name, (plant, kind) in planters(pairs).items():
        changed = [each for pair in pairs if (each := plant(pair, rng))]
        row = f"found: {name}"
        warned[row], tried[row] = sum(kind in each for each in kinds_of(changed)), len(changed)
    start = time.process_time()
    found = kinds_of(pairs)
    print(f"  {len(pairs) / (time.process_time() - start):.0f} pairs a second")
    warned["unchanged: any"] = sum(map(bool, found))
    warned.update(f"unchanged: {kind}" for kinds in found for kind in kinds)
    kinds = ("any", "number", "name", "negation", "omission", "language", "repetition")
    tried.update({f"unchanged: {kind}": len(pairs) for kind in kinds})
    return warned, tried


def report(warned: Counter[str], tried: Counter[str]) -> None:
    for row, count in tried.items():
        print(f"  {row:24}{warned[row] / count:7.1%} of {count}")


def unsupported(name: str, pairs: list[Pair]) -> None:
    from ncls_cli.backends.encoder import Encoder
    from ncls_cli.checking.support import sentence_support

    encoder = Encoder(name)
    for label, shift in (("their own source", 0), ("another source", len(pairs) // 8)):
        texts = [(pair.output, pairs[place - shift].source) for place, pair in enumerate(pairs)]
        weakest = [min((c for _, c in own), default=1) for own in sentence_support(encoder, texts)]
        rates = (
            f"{t}: {sum(c < t for c in weakest) / len(pairs):.1%}" for t in (0.2, 0.3, 0.4, 0.5)
        )
        print(f"unsupported by {label}, at", ", ".join(rates))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["valid", "test"])
    parser.add_argument("--every", type=int, default=1, help="use only every Nth pair")
    parser.add_argument("--encoder", help="count unsupported instead, on every tenth pair")
    arguments = parser.parse_args()
    if arguments.encoder:
        pairs = [pair for each in translations(arguments.split).values() for pair in each]
        unsupported(arguments.encoder, pairs[::10])
        return
    all_warned, all_tried = Counter[str](), Counter[str]()
    for name, pairs in translations(arguments.split).items():
        print(name)
        warned, tried = measure(pairs[:: arguments.every])
        report(warned, tried)
        all_warned.update(warned)
        all_tried.update(tried)
    print("all")
    report(all_warned, all_tried)


if __name__ == "__main__":
    main()
