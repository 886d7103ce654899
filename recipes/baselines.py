"""Baselines for the arXiv records: python -m recipes.baselines DATA DIRECTION SPLIT BASELINE

constant        one training title for every paper
first-sentence  the first sentence of the abstract in the target language, as the corpus has it
"""

import argparse
from collections import Counter
from pathlib import Path

from ncls_cli.metrics.rouge_tokens import tokenize
from ncls_cli.records import Source, write_records
from ncls_cli.text.script import Script
from ncls_cli.text.sentences import split_sentences


def best_constant(titles: list[str], script: Script) -> str:
    """The title with about the highest mean ROUGE-1 against the rest, taking their mean length."""
    bags = [
        Counter(
            token for sentence in tokenize(title, script, "standard", False) for token in sentence
        )
        for title in titles
    ]
    having = Counter(token for bag in bags for token in bag)
    mean_length = sum(bag.total() for bag in bags) / len(bags)
    merits = [sum(having[token] for token in bag) / (bag.total() + mean_length) for bag in bags]
    return titles[merits.index(max(merits))]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that recipes.arxiv wrote")
    parser.add_argument("direction", choices=["en2zh", "zh2en"])
    parser.add_argument("split", choices=["valid", "test"])
    parser.add_argument("baseline", choices=["constant", "first-sentence"])
    arguments = parser.parse_args()
    source, target = arguments.direction.split("2")

    def read(direction: str, name: str) -> list[dict[str, str]]:
        return list(Source([str(arguments.data / direction / f"{name}.jsonl")]).read(dict))

    records = read(arguments.direction, arguments.split)
    if arguments.baseline == "constant":
        titles = [pair["target"] for pair in read(arguments.direction, "titles")]
        outputs = [best_constant(titles, target)] * len(records)
    else:
        mirrored = read(f"{target}2{source}", arguments.split)
        outputs = [split_sentences(record["document"])[0] for record in mirrored]
    write_records({**record, "output": text} for record, text in zip(records, outputs, strict=True))


if __name__ == "__main__":
    main()
