"""Write the examples of one stage: python -m recipes.starter.stage DATA STAGE

DATA is what recipes.starter.sources wrote. STAGE is the folder to write, and its name seeds the
choice of examples. It may have news-en.jsonl and news-zh.jsonl, as the stage before translated
them, and then the headlines and the back-translations are written too.
"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from ncls_cli.jsonl import Record
from ncls_cli.text.sentences import split_sentences
from recipes.arxiv import DIRECTIONS
from recipes.starter.corpora import read, write
from recipes.starter.examples import ExampleMaker, join
from recipes.starter.news import write_news
from recipes.starter.sentences import sentences

# How many sentences of an abstract are read. Its title mostly comes from the first few.
_ABSTRACT_SENTENCES = (2, 3, 3, 4, 99, 99)
_VALID_RECORDS = 120  # for each task, since validation takes its time from training


def abstracts(
    papers: Iterable[Record], maker: ExampleMaker, source: str, target: str
) -> Iterator[Record]:
    for paper in papers:
        count = maker.rng.choice(_ABSTRACT_SENTENCES)
        text = join(split_sentences(paper["document"])[:count], source)
        yield maker.example(
            source, target, document=text, summary=paper["summary"], target=paper["target"]
        )


def write_stage(data: Path, stage: Path, news_share: float, other_share: float) -> None:
    maker = ExampleMaker(data, seed=stage.name)

    def some(path: Path) -> Iterator[Record]:
        return (record for record in read(path) if maker.rng.random() < news_share)

    for source, target in DIRECTIONS:
        given, folder = data / f"{source}2{target}", stage / f"{source}2{target}"
        for name in ("sentences", "news", "papers"):
            valid = islice(read(given / f"{name}-valid.jsonl"), _VALID_RECORDS)
            write(folder / f"{name}-valid.jsonl", valid)
        papers = some(given / "papers.jsonl")
        write(folder / "abstracts.jsonl", abstracts(papers, maker, source, target))
        titles = (
            maker.example(source, target, document=title["document"], target=title["target"])
            for title in some(given / "titles.jsonl")
        )
        write(folder / "titles.jsonl", titles)
        pairs = chain(read(data / "pairs.jsonl"), read(given / "words.jsonl"))
        examples = sentences(pairs, maker, source, target, news_share, other_share)
        write(folder / "sentences.jsonl", examples)
    if (stage / "news-en.jsonl").exists():
        write_news(stage, maker)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="what recipes.starter.sources wrote")
    parser.add_argument("stage", type=Path, help="the folder to write")
    parser.add_argument("--share", type=float, default=1, help="of the news and the papers")
    parser.add_argument("--other-share", type=float, default=1, help="of the other sentences")
    arguments = parser.parse_args()
    write_stage(arguments.data, arguments.stage, arguments.share, arguments.other_share)


if __name__ == "__main__":
    main()
