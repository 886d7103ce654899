"""Build the lists that hints come from: python -m recipes.hints DICTIONARY PAIRS"""

import argparse
import lzma
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import wordfreq

from ncls_cli.hints.spelling import spelling_rows
from ncls_cli.hints.tables import read_table, table_path
from ncls_cli.text.dictionary import shipped_dictionary
from recipes.hints.attested import attested_spellings
from recipes.hints.mining import mined_names
from recipes.hints.names import choose_names, inner_words, names_and_parts
from recipes.hints.pinyin import train_name_finder
from recipes.hints.references import with_references_resolved
from recipes.hints.spellings import name_costs, name_words
from recipes.hints.transliteration import syllable_table, transliterations, trigram_table
from recipes.hints.words import choose_words, count_senses
from recipes.starter.corpora import HEADLINE_SOURCES, read


def write_table(name: str, table: Mapping[str, str]) -> None:
    lines = "".join(f"{key}\t{table[key]}\n" for key in sorted(table))
    table_path(name).write_bytes(lzma.compress(lines.encode()))
    print(f"{name}: {len(table)} entries")


def write_spellings(spelled: list[tuple[str, str]], written: Counter[str]) -> None:
    """The later tables are made by reading the earlier ones."""
    write_table("syllables", syllable_table(spelled))
    english = sorted({letters for letters, _ in spelled})
    write_table("trigrams", trigram_table(english))
    costs = name_costs(english, wordfreq.get_frequency_dict("en", "large"), written)
    write_table("spellings", spelling_rows(costs))
    dictionary, listed = shipped_dictionary(), read_table("names-zh")
    entries = {word: dictionary.entry(word) for word in dictionary if word not in listed}
    write_table("name-words", name_words(entries, costs, written))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path, help="dictionary-en-zh.jsonl.xz")
    parser.add_argument("pairs", type=Path, help="what recipes.starter.pairs wrote")
    arguments = parser.parse_args()
    pairs = [pair for pair in read(arguments.pairs) if pair["source"] != "arxiv-sentences"]
    entries = with_references_resolved(read(arguments.dictionary))
    written = inner_words(pairs)
    listed = choose_names(entries, pairs, written)
    prose = [pair for pair in pairs if pair["source"] not in HEADLINE_SOURCES]
    for language, mined in mined_names(prose, written, entries, listed).items():
        write_table(f"names-{language}", mined | listed[language])
    for language, words in choose_words(count_senses(entries, pairs)).items():
        write_table(f"words-{language}", words)
    spelled = transliterations(name for e in entries for name in names_and_parts(e, written))
    write_spellings(spelled, written)
    write_table("attested", attested_spellings(pairs, written))
    weights = train_name_finder(pairs)
    write_table("pinyin", {feature: f"{weight:.1f}" for feature, weight in weights.items()})


if __name__ == "__main__":
    main()
