"""Build the dictionary of `ncls check`: python -m recipes.checking FOLDER_OF_CORPORA"""

import argparse
import gzip
import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ncls_cli.hints.tables import read_table
from ncls_cli.text.dictionary import FOLDER, LONGEST_WORD, Dictionary, Entry, as_listing
from ncls_cli.text.script import HAN_RUN, length_in_words
from ncls_cli.text.words import load_jieba
from recipes.checking.habits import with_habits
from recipes.checking.links import (
    Links,
    content_stems,
    dictionary_links,
    learned_links,
    name_stems,
)
from recipes.checking.names import without_false_names
from recipes.starter.corpora import read

# The share that is used of the sources that are large and far from general news.
_SHARES = {"horizon": 0.25, "talks": 0.2, "taiwan-law": 0.3}
_MOST_WORDS = 45


def sentence_pairs(folder: Path) -> Iterator[tuple[str, str]]:
    """Chinese and English, from the corpora that shipped files may learn from."""
    rng = random.Random(0)
    for name in ("parallel-wide", "parallel-more", "parallel-en-zh"):
        for record in read(folder / f"{name}.jsonl.xz"):
            source = record["id"].rpartition("-")[0]
            if name == "parallel-en-zh" and not source.startswith(("tatoeba", "pud")):
                continue
            chinese, english = length_in_words(record["zh"]), length_in_words(record["en"])
            is_whole = 0.6 * english < chinese < 1.6 * english and english <= _MOST_WORDS
            if is_whole and rng.random() < _SHARES.get(source, 1):
                yield record["zh"], record["en"]


def listed_names() -> Links:
    links: Links = {}
    pairs = [*read_table("names-zh").items(), *((z, e) for e, z in read_table("names-en").items())]
    for chinese, english in pairs:
        if HAN_RUN.fullmatch(chinese) and len(chinese) <= LONGEST_WORD:
            links.setdefault(chinese, set()).update(content_stems(english))
    return links


def entries(folder: Path, pairs: Sequence[tuple[str, str]]) -> dict[str, Entry]:
    jieba = load_jieba()
    cut = [
        ([word for run in HAN_RUN.findall(zh) for word in jieba.cut(run, HMM=False)], en)
        for zh, en in pairs
    ]
    counts = Counter(word for words, _ in cut for word in words if len(word) <= LONGEST_WORD)
    glossed = dictionary_links(read(folder / "dictionary-en-zh.jsonl.xz"))
    learned, listed = learned_links(cut), listed_names()
    names, ordinary = name_stems(english for _, english in pairs)
    found, total = {}, counts.total()
    for word in {*counts, *listed}:
        own = glossed.get(word, set()) | listed.get(word, set())
        stems = own | learned.get(word, set())
        if stems or counts[word] > 2:
            is_name = word in listed and not listed[word] <= ordinary
            cost = math.log(total / (counts[word] + 0.5))
            found[word] = Entry(cost, is_name=is_name, stems=tuple(stems))
    names |= set().union(*listed.values()) - ordinary
    for key in filter(None, ordinary.union(*(entry.stems for entry in found.values()))):
        found[key] = Entry(is_name=key in names)
    return found


def readings(words: Mapping[str, Entry]) -> dict[str, str]:
    """Each character's pinyin, without tones."""
    from pypinyin import Style, pinyin

    common = (bytes([row, cell]) for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF))
    characters = {each.decode("gb2312", "ignore") for each in common} | set("".join(words))
    return {
        character: " ".join(pinyin(character, Style.NORMAL, heteronym=True)[0][:3])
        for character in filter(HAN_RUN.fullmatch, characters)
    }


def write(name: str, listing: bytes) -> None:
    (FOLDER / f"{name}.tsv.gz").write_bytes(gzip.compress(listing, mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    pairs = list(sentence_pairs(folder))
    print(f"{len(pairs)} sentence pairs", flush=True)
    words = entries(folder, pairs)
    write("readings", "\n".join(map("\t".join, sorted(readings(words).items()))).encode())
    words = with_habits(words, Dictionary(as_listing(words)), pairs)
    write("words", as_listing(without_false_names(words, pairs)))
    print(f"{len(words)} words")


if __name__ == "__main__":
    main()
