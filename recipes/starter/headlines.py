"""Write the second stage's data: python -m recipes.starter.headlines CORPORA ARXIV DATA

DATA has news-en.translated.jsonl and news-zh.translated.jsonl, in which the first stage has added
a `translation` of each story, and `rtt-filter` has judged the Chinese headlines' translations.
"""

import argparse
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ncls_cli.checking.quantities import unstated
from ncls_cli.jsonl import Record
from ncls_cli.text.sentences import split_sentences
from recipes.arxiv import DIRECTIONS, sentence_case
from recipes.starter import cleaning
from recipes.starter.augmentation import Masker, as_typed
from recipes.starter.cleaning import house_style
from recipes.starter.corpora import Corpora, read, write
from recipes.starter.pairs import numbers_agree

_LEAST_SUPPORT = 0.35  # a headline that its document does not bear out teaches invention
# How many other stories follow a story's opening, each as likely as the next.
_FOLLOWING = (0, 0, 0, 0, 0, 1, 1, 2, 3, 7)
# How many sentences of an abstract are read. Its title mostly comes from the first few.
_ABSTRACT_SENTENCES = (2, 3, 3, 4, 99, 99)
_MASKED_SHARE = 0.04
# English is the scarcer target, since most English in the sentence pairs is not news.
_BACK_TRANSLATED_COPIES = {"en": 2, "zh": 1}

Story = dict[str, dict[str, str]]  # its "document" and its "headline", each by language


@dataclass
class Writer:
    corpora: Corpora
    data: Path
    rng: random.Random

    def __post_init__(self) -> None:
        terms = ((term["en"], term["zh"]) for term in read(self.data / "lexicon.jsonl"))
        self.mask = Masker(terms, self.rng)
        self.common = {record["word"] for record in read(self.data / "common-words.jsonl")}

    def write_all(self) -> None:
        news = {
            each: list(read(self.data / f"news-{each}.translated.jsonl")) for each in ("en", "zh")
        }
        stories = {language: list(self._stories(news[language], language)) for language in news}
        for source, target in DIRECTIONS:
            folder = self.data / f"{source}2{target}"
            write(
                folder / "back-translated.jsonl",
                self._back_translated(news[target], source, target),
            )
            articles = [self._articles(each, source, target) for each in stories.values()]
            write(folder / "news.jsonl", (example for each in articles for example in each))
            write(folder / "abstracts.jsonl", self._abstracts(source, target))
            write(folder / "titles.jsonl", self._titles(source, target))
        valid = [story for story in self.corpora.corpus("news-en-zh") if story["split"] == "valid"]
        write(self.data / "en2zh/news-valid.jsonl", valid)
        write(
            self.data / "zh2en/news-valid.jsonl",
            (
                {"document": story["document_zh"], "target": story["summary"]}
                for story in valid
                if story.get("document_zh")
            ),
        )

    def _example(self, source: str, target: str, /, **texts: str) -> Record:
        """`texts` are a document, and its target or its summary or both."""
        for field, language in (("document", source), ("target", target), ("summary", source)):
            if field in texts:
                texts[field] = house_style(texts[field], language)
        if self.rng.random() < _MASKED_SHARE:
            texts = self.mask(texts)
        return {**texts, "document": as_typed(texts["document"], source, self.rng)}

    def _back_translated(self, news: list[Record], source: str, target: str) -> Iterator[Record]:
        """What people wrote is the target, and the first stage's translation is the source."""
        for story in news:
            for original, translation in zip(story["document"], story["translation"], strict=True):
                pair = {target: original, source: translation}
                if cleaning.is_translation(**pair) and numbers_agree(**pair):
                    for _ in range(_BACK_TRANSLATED_COPIES[target]):
                        yield self._example(source, target, document=translation, target=original)

    def _stories(self, news: list[Record], language: str) -> Iterator[Story]:
        other = "en" if language == "zh" else "zh"
        for story in news:
            document, headline = _join(story["document"], language), story["summary"]
            if "rtt" in story and not story["rtt"]["kept"]:
                continue
            if cleaning.support(headline, document) < _LEAST_SUPPORT or unstated(
                headline, document
            ):
                continue
            headlines = {language: headline, other: story["target"].replace("\n", " ")}
            headlines["en"] = cleaning.in_sentence_case(
                headlines["en"].removesuffix("."), self.common
            )
            headlines["zh"] = headlines["zh"].removesuffix("。")
            documents = {language: document, other: _join(story["translation"], other)}
            yield {"document": documents, "headline": headlines}

    def _articles(self, stories: list[Story], source: str, target: str) -> Iterator[Record]:
        """The corpora have only openings. Without long news, a long text would mean a paper."""
        for story in stories:
            following = self.rng.choices(stories, k=self.rng.choice(_FOLLOWING))
            text = _join([each["document"][source] for each in (story, *following)], source)
            headline = story["headline"]
            yield self._example(
                source, target, document=text, summary=headline[source], target=headline[target]
            )

    def _abstracts(self, source: str, target: str) -> Iterator[Record]:
        papers = list(self.corpora.papers(f"{source}2{target}/train"))
        if source == "zh":
            others = self.corpora.unseen(
                self.corpora.corpus("chinaxiv-zh-en"), "document", "summary"
            )
            papers += [{**r, "target": sentence_case(r["target"], self.common)} for r in others]
        for paper in papers:
            count = self.rng.choice(_ABSTRACT_SENTENCES)
            text = _join(split_sentences(paper["document"])[:count], source)
            yield self._example(
                source, target, document=text, summary=paper["summary"], target=paper["target"]
            )

    def _titles(self, source: str, target: str) -> Iterator[Record]:
        name = "cased-titles" if source == "en" else "titles"
        for title in self.corpora.papers(f"{source}2{target}/{name}"):
            yield self._example(source, target, document=title["document"], target=title["target"])


def _join(sentences: Iterable[str], language: str) -> str:
    return ("" if language == "zh" else " ").join(sentences)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of NAME.jsonl.xz")
    parser.add_argument("arxiv", type=Path, help="what recipes.arxiv wrote")
    parser.add_argument("data", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    Writer(
        Corpora(arguments.corpora, arguments.arxiv), arguments.data, random.Random(0)
    ).write_all()


if __name__ == "__main__":
    main()
