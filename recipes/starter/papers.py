"""Write the abstracts and titles: python -m recipes.starter.papers CORPORA ARXIV DATA

It also writes the news that the stage is validated on.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from ncls_cli.jsonl import Record
from ncls_cli.text.sentences import split_sentences
from recipes.arxiv import DIRECTIONS, sentence_case
from recipes.starter.corpora import Corpora, write
from recipes.starter.examples import ExampleMaker, join

# How many sentences of an abstract are read. Its title mostly comes from the first few.
_ABSTRACT_SENTENCES = (2, 3, 3, 4, 99, 99)


def abstracts(corpora: Corpora, maker: ExampleMaker, source: str, target: str) -> Iterator[Record]:
    papers = list(corpora.papers(f"{source}2{target}/train"))
    if source == "zh":
        for paper in corpora.unseen(corpora.corpus("chinaxiv-zh-en"), "document", "summary"):
            papers.append({**paper, "target": sentence_case(paper["target"], maker.common_words)})
    for paper in papers:
        count = maker.rng.choice(_ABSTRACT_SENTENCES)
        text = join(split_sentences(paper["document"])[:count], source)
        yield maker.example(
            source, target, document=text, summary=paper["summary"], target=paper["target"]
        )


def titles(corpora: Corpora, maker: ExampleMaker, source: str, target: str) -> Iterator[Record]:
    name = "cased-titles" if source == "en" else "titles"
    for title in corpora.papers(f"{source}2{target}/{name}"):
        yield maker.example(source, target, document=title["document"], target=title["target"])


def write_all(corpora: Corpora, data: Path) -> None:
    maker = ExampleMaker(data)
    for source, target in DIRECTIONS:
        folder = data / f"{source}2{target}"
        write(folder / "abstracts.jsonl", abstracts(corpora, maker, source, target))
        write(folder / "titles.jsonl", titles(corpora, maker, source, target))
    valid = [story for story in corpora.corpus("news-en-zh") if story["split"] == "valid"]
    write(data / "en2zh/news-valid.jsonl", valid)
    translated = [story for story in valid if story.get("document_zh")]
    write(
        data / "zh2en/news-valid.jsonl",
        ({"document": story["document_zh"], "target": story["summary"]} for story in translated),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of NAME.jsonl.xz")
    parser.add_argument("arxiv", type=Path, help="what recipes.arxiv wrote")
    parser.add_argument("data", type=Path, help="what recipes.starter.sentences wrote")
    arguments = parser.parse_args()
    write_all(Corpora(arguments.corpora, arguments.arxiv), arguments.data)


if __name__ == "__main__":
    main()
