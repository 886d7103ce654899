"""Build the lists that hints come from: python -m recipes.hints DICTIONARY PAIRS"""

import argparse
import lzma
from collections.abc import Mapping
from pathlib import Path

from ncls_cli.hints.tables import table_path
from recipes.hints.names import choose_names
from recipes.hints.pinyin import train_name_finder
from recipes.hints.words import choose_words, count_senses
from recipes.starter.corpora import read


def write_table(name: str, table: Mapping[str, str]) -> None:
    lines = "".join(f"{key}\t{table[key]}\n" for key in sorted(table))
    table_path(name).write_bytes(lzma.compress(lines.encode()))
    print(f"{name}: {len(table)} entries")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path, help="dictionary-en-zh.jsonl.xz")
    parser.add_argument("pairs", type=Path, help="what recipes.starter.pairs wrote")
    arguments = parser.parse_args()
    pairs = [pair for pair in read(arguments.pairs) if pair["source"] != "arxiv-sentences"]
    for language, names in choose_names(read(arguments.dictionary), pairs).items():
        write_table(f"names-{language}", names)
    for language, words in choose_words(count_senses(read(arguments.dictionary), pairs)).items():
        write_table(f"words-{language}", words)
    weights = train_name_finder(pairs)
    write_table("pinyin", {feature: f"{weight:.1f}" for feature, weight in weights.items()})


if __name__ == "__main__":
    main()
