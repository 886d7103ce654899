"""Turn the cn-chat-arxiv corpus into records: python -m recipes.arxiv CLONE_OR_ARCHIVE OUT

Writes these JSONL files in OUT/en2zh and OUT/zh2en:
  train, valid, test                 abstracts and titles
  titles, cased-titles, sentences    translation pairs from train; the second keeps its Title Case
  valid-abstracts, test-abstracts    abstracts, aligned by sentence
"""

import argparse
import hashlib
import json
import lzma
import re
import sys
import tarfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from pathlib import Path

from ncls_cli.errors import NclsError
from ncls_cli.files import open_for_writing
from ncls_cli.jsonl import Record
from ncls_cli.records import write_records
from ncls_cli.text.sentences import split_sentences
from recipes.arxiv_cleaning import Paper, Unusable, clean_paper

UPSTREAM = "https://github.com/qhduan/cn-chat-arxiv"
DIRECTIONS = (("en", "zh"), ("zh", "en"))

_PAPER_PATH = re.compile(r"(?:^|/)papers/\d\d/\d\d/(\d[^/]*)\.json$")
_CAPITALISED = re.compile(r"(?<![\w'’\\])[A-Z][a-z]*\b(?![.+#]\S)")
_INNER_WORD = re.compile(r"(?<=[a-z,][ -])[A-Za-z][a-z]*\b")
_CHINESE_PER_ENGLISH = (0.18, 0.6)  # characters; outside this range a pair is likely misaligned
_FEWEST_SENTENCES = 2  # of an aligned abstract


def split_of(paper_id: str) -> str:
    remainder = int(hashlib.sha1(paper_id.encode()).hexdigest(), 16) % 40
    return {0: "test", 1: "valid"}.get(remainder, "train")


def read_entries(corpus: Path) -> Iterator[tuple[str, bytes]]:
    """The id and contents of each paper's file, from a clone, a zip or a tar archive."""
    if corpus.is_dir():
        for path in corpus.resolve().rglob("*.json"):
            if match := _PAPER_PATH.search(path.as_posix()):
                yield match[1], path.read_bytes()
    elif corpus.suffix == ".zip":
        with zipfile.ZipFile(corpus) as archive:
            for name in archive.namelist():
                if match := _PAPER_PATH.search(name):
                    yield match[1], archive.read(name)
    else:
        with tarfile.open(corpus, "r|*") as tar:
            for member in tar:
                if member.isfile() and (match := _PAPER_PATH.search(member.name)):
                    contents = tar.extractfile(member)
                    assert contents is not None
                    yield match[1], contents.read()


def read_papers(corpus: Path, dropped: Counter[str]) -> list[Paper]:
    """Clean papers in the order of their ids. Of papers that repeat, the first is kept."""
    papers = []
    seen: set[str] = set()
    for paper_id, contents in sorted(read_entries(corpus)):
        try:
            paper = clean_paper(paper_id, _parse(contents))
            fingerprints = {
                re.sub(r"\W", "", text.lower())[:150]
                for text in (paper.title["en"], paper.abstract["en"], paper.abstract["zh"])
            }
            if fingerprints & seen:
                raise Unusable("repeats another paper")
        except Unusable as reason:
            dropped[str(reason)] += 1
        else:
            seen |= fingerprints
            papers.append(paper)
    return papers


def _parse(contents: bytes) -> Record:
    try:
        return dict(json.loads(contents))
    except (ValueError, TypeError):
        raise Unusable("not a JSON object") from None


def common_words(texts: Iterable[str]) -> set[str]:
    """Words that texts mostly write in lower case, where no sentence begins."""
    counts = Counter(word for text in texts for word in _INNER_WORD.findall(text))
    return {word for word in counts if word.islower() and counts[word] > counts[word.title()]}


def sentence_case(title: str, common: set[str]) -> str:
    """Undo Title Case, so that a word is the same token in a title as in an abstract."""

    def recase(match: re.Match[str]) -> str:
        word = match[0]
        is_letter = len(word) == 1 and word != "A"
        return word.lower() if match.start() and not is_letter and word.lower() in common else word

    return _CAPITALISED.sub(recase, title)


def sentence_pairs(paper: Paper) -> Iterator[dict[str, str]]:
    """Sentences of the two abstracts, paired in order where their counts agree."""
    english, chinese = (split_sentences(paper.abstract[language]) for language in ("en", "zh"))
    # A translator either finishes or drops the sentence that was cut.
    if len(english) != len(chinese) and not (paper.cut and len(english) == len(chinese) + 1):
        return
    low, high = _CHINESE_PER_ENGLISH
    for en, zh in zip(english[:-1] if paper.cut else english, chinese, strict=False):
        if not low <= len(zh) / len(en) <= high:
            return  # whatever follows a slip is suspect too
        yield {"en": en, "zh": zh}


def write_corpus(papers: list[Paper], out: Path) -> dict[str, int]:
    splits = {
        name: [paper for paper in papers if split_of(paper.id) == name]
        for name in ("train", "valid", "test")
    }
    common = common_words(paper.abstract["en"] for paper in splits["train"])
    cased_titles = [(paper.id, paper.title) for paper in splits["train"]]
    splits["train"] = [  # held-out titles stay as their authors wrote them
        replace(paper, title={**paper.title, "en": sentence_case(paper.title["en"], common)})
        for paper in splits["train"]
    ]
    pairs = {
        "cased-titles": cased_titles,
        "titles": [(paper.id, paper.title) for paper in splits["train"]],
        "sentences": [
            (paper.id, pair) for paper in splits["train"] for pair in sentence_pairs(paper)
        ],
    }
    for source, target in DIRECTIONS:
        folder = out / f"{source}2{target}"
        for name, texts in pairs.items():
            records = (
                {"id": paper_id, "document": pair[source], "target": pair[target]}
                for paper_id, pair in texts
            )
            _write(folder / f"{name}.jsonl", records)
        for name in ("valid", "test"):
            aligned = ((paper.id, list(sentence_pairs(paper))) for paper in splits[name])
            abstracts = (
                {"id": i, "document": [p[source] for p in own], "target": [p[target] for p in own]}
                for i, own in aligned
                if len(own) >= _FEWEST_SENTENCES
            )
            _write(folder / f"{name}-abstracts.jsonl", abstracts)
        for name, members in splits.items():
            records = (
                {
                    "id": paper.id,
                    "document": paper.abstract[source],
                    "summary": paper.title[source],
                    "target": paper.title[target],
                }
                for paper in members
            )
            _write(folder / f"{name}.jsonl", records)
    groups: list[Mapping[str, Sized]] = [splits, pairs]
    return {name: len(members) for group in groups for name, members in group.items()}


def _write(path: Path, records: Iterable[Record]) -> None:
    with open_for_writing(path) as stream:
        write_records(records, stream)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help=f"a clone or an archive of {UPSTREAM}")
    parser.add_argument("out", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    dropped: Counter[str] = Counter()
    try:
        papers = read_papers(arguments.corpus, dropped)
        if not papers:
            raise NclsError("it holds no usable papers/YY/MM/ID.json")
    except (
        NclsError,
        OSError,
        EOFError,
        lzma.LZMAError,
        tarfile.TarError,
        zipfile.BadZipFile,
    ) as error:
        sys.exit(
            f"{arguments.corpus}: {error}. "
            f"Get the corpus with: git clone --depth 1 {UPSTREAM} data/cn-chat-arxiv"
        )
    write_records([{**write_corpus(papers, arguments.out), "dropped": dropped}])


if __name__ == "__main__":
    main()
