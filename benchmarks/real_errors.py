"""How often check warns of WMT23 translations that professional translators marked wrong or right.

The documents are split in two by a hash of their names. Thresholds were chosen on `valid`.
"""

import argparse
import hashlib
from collections import Counter

from benchmarks.checks import corpus
from ncls_cli.backends.models import Models
from ncls_cli.backends.settings import Runtime
from ncls_cli.checking.checker import Checker, Pair
from ncls_cli.jsonl import Record


def marked(split: str) -> list[Record]:
    """The outputs of one half that the translators agreed on."""

    def half(record: Record) -> str:
        return ("valid", "test")[hashlib.sha1(record["doc"].encode()).digest()[-1] % 2]

    return [r for r in corpus("mqm-2023-zh-en") if half(r) == split and r["label"] != "unclear"]


def as_pair(record: Record) -> Pair:
    return Pair(record["output"], record["document"], "en", is_translation=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["valid", "test"])
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    encoder = Models(Runtime()).open_encoder(arguments.encoder) if arguments.encoder else None
    records = marked(arguments.split)
    for label in ("wrong", "right"):
        pairs = [as_pair(record) for record in records if record["label"] == label]
        found = Checker(encoder=encoder).check(pairs)
        kinds = Counter(kind for each in found for kind in {warning.kind for warning in each})
        by_kind = ", ".join(f"{kind} {n / len(pairs):.1%}" for kind, n in kinds.most_common())
        print(f"{label}: {sum(map(bool, found)) / len(pairs):.1%} of {len(pairs)} ({by_kind})")


if __name__ == "__main__":
    main()
