"""How often check warns of people's translations, and of the same with one number changed.

The rules were developed on `valid`, the WMT18-20 news pairs. `test` is WMT22 and NTREX.
"""

import argparse
import os
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ncls_cli.checking.checker import Checker, Pair
from ncls_cli.jsonl import Record
from ncls_cli.records import Source

_FIGURE = re.compile(r"\d+")


def corpus(name: str) -> Iterator[Record]:
    folder = Path(os.environ.get("NCLS_TEST_DATA", "data"))
    return Source([str(folder / f"{name}.jsonl.xz")]).read(dict)


def translations(split: str) -> dict[str, list[Pair]]:
    if split == "valid":
        both = [(r["en"], r["zh"]) for r in corpus("parallel-en-zh") if r["id"].startswith("wmt18")]
    else:
        both = [pair for r in corpus("ntrex") for pair in zip(r["en"], r["zh"], strict=True)]
    name = "wmt18-20" if split == "valid" else "ntrex"
    sets = {
        f"{name} en-zh": [Pair(zh, en, "zh") for en, zh in both],
        f"{name} zh-en": [Pair(en, zh, "en") for en, zh in both],
    }
    for way in ("en-zh", "zh-en") if split == "test" else ():
        sets[f"wmt22 {way}"] = [
            Pair(r["target"], r["document"], way[3:]) for r in corpus(f"wmt22-{way}")
        ]
    return sets


def with_one_number_changed(pair: Pair, rng: random.Random) -> Pair:
    """One digit of one figure becomes another."""
    figure = rng.choice(list(_FIGURE.finditer(pair.output)))
    place = rng.randrange(*figure.span())
    digits = "123456789" if place == figure.start() else "0123456789"
    digit = rng.choice(digits.replace(pair.output[place], ""))
    return pair._replace(output=pair.output[:place] + digit + pair.output[place + 1 :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["valid", "test"])
    parser.add_argument("--encoder", help="also count unsupported, on every tenth pair")
    arguments, checker, rng = parser.parse_args(), Checker(), random.Random(0)
    sets = translations(arguments.split)
    sets["all"] = [pair for pairs in sets.values() for pair in pairs]
    for name, pairs in sets.items():
        start = time.process_time()
        kinds = [{warning.kind for warning in each} for each in checker.check(pairs)]
        speed = len(pairs) / (time.process_time() - start)
        places = [p for p, pair in enumerate(pairs) if _FIGURE.search(pair.output)]
        changed = checker.check([with_one_number_changed(pairs[place], rng) for place in places])
        false = sum("number" in kinds[place] for place in places) / len(places)
        found = sum(any(w.kind == "number" for w in each) for each in changed) / len(places)
        rates = Counter(kind for each in kinds for kind in each)
        print(f"{name}: {len(pairs)} pairs, {speed:.0f} a second")
        print(
            f"  of {len(places)} with a figure: {false:.1%} warned of, and {found:.1%} once changed"
        )
        print("  of all:", ", ".join(f"{k} {n / len(pairs):.2%}" for k, n in sorted(rates.items())))
    if arguments.encoder:
        unsupported(arguments.encoder, sets["all"][::10])


def unsupported(name: str, pairs: list[Pair]) -> None:
    from ncls_cli.backends.encoder import Encoder
    from ncls_cli.metrics.support import sentence_support

    encoder = Encoder(name)
    for label, shift in (("their own source", 0), ("another source", len(pairs) // 8)):
        texts = [(pair.output, pairs[place - shift].source) for place, pair in enumerate(pairs)]
        weakest = [min((c for _, c in own), default=1) for own in sentence_support(encoder, texts)]
        rates = (
            f"{t}: {sum(c < t for c in weakest) / len(pairs):.1%}" for t in (0.2, 0.3, 0.4, 0.5)
        )
        print(f"unsupported by {label}, at", ", ".join(rates))


if __name__ == "__main__":
    main()
