"""A stage's back-translations and news headlines.

In the stories that this reads, the stage before has added a `translation` of each sentence, and
`rtt-filter` has translated and judged the Chinese headlines.
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ncls_cli.checking.quantities import unstated
from ncls_cli.jsonl import Record
from recipes.arxiv import DIRECTIONS
from recipes.starter import cleaning
from recipes.starter.corpora import read, write
from recipes.starter.examples import ExampleMaker, join
from recipes.starter.pairs import numbers_agree

_LEAST_SUPPORT = 0.35  # a headline that its document does not bear out teaches invention
# How many other stories follow a story's opening, each as likely as the next.
_FOLLOWING = (0, 0, 0, 0, 0, 1, 1, 2, 3, 7)


class Story(NamedTuple):
    document: dict[str, str]  # by language
    headline: dict[str, str]


def back_translated(
    news: list[Record], maker: ExampleMaker, source: str, target: str
) -> Iterator[Record]:
    """What people wrote is the target, and the first stage's translation is the source."""
    for story in news:
        for original, translation in zip(story["document"], story["translation"], strict=True):
            pair = {target: original, source: translation}
            if cleaning.is_translation(**pair) and numbers_agree(**pair):
                yield maker.example(source, target, document=translation, target=original)


def supported_stories(news: list[Record], language: str, common: set[str]) -> Iterator[Story]:
    """Those whose document has most of its headline's words, and all of its numbers."""
    other = "en" if language == "zh" else "zh"
    for story in news:
        document, headline = join(story["document"], language), story["summary"]
        if "rtt" in story and not story["rtt"]["kept"]:
            continue
        if cleaning.support(headline, document) < _LEAST_SUPPORT or unstated(headline, document):
            continue
        headlines = {language: headline, other: story["target"].replace("\n", " ")}
        headlines["en"] = cleaning.in_sentence_case(headlines["en"].removesuffix("."), common)
        headlines["zh"] = headlines["zh"].removesuffix("。")
        if numbers_agree(**headlines):
            yield Story({language: document, other: join(story["translation"], other)}, headlines)


def articles(
    stories: list[Story], maker: ExampleMaker, source: str, target: str
) -> Iterator[Record]:
    """The corpora have only openings. Without long news, a long text would mean a paper."""
    for story in stories:
        following = maker.rng.choices(stories, k=maker.rng.choice(_FOLLOWING))
        text = join([each.document[source] for each in (story, *following)], source)
        summary, translated = story.headline[source], story.headline[target]
        yield maker.example(source, target, document=text, summary=summary, target=translated)


def write_news(stage: Path, maker: ExampleMaker) -> None:
    news = {each: list(read(stage / f"news-{each}.jsonl")) for each in ("en", "zh")}
    stories = [list(supported_stories(news[each], each, maker.common_words)) for each in news]
    for source, target in DIRECTIONS:
        folder = stage / f"{source}2{target}"
        pairs = back_translated(news[target], maker, source, target)
        write(folder / "back-translated.jsonl", pairs)
        examples = (articles(each, maker, source, target) for each in stories)
        write(folder / "news.jsonl", chain.from_iterable(examples))
