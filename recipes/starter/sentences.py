"""The sentence pairs of a stage: how often each source's are shown, and in which variants."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ncls_cli.jsonl import Record
from recipes.starter import cleaning
from recipes.starter.augmentation import run_on, with_other_numbers
from recipes.starter.corpora import HEADLINE_SOURCES
from recipes.starter.examples import ExampleMaker

# How often a source's pairs are written on average, into Chinese and into English. A side that
# people wrote counts for more as a target than one that a machine did.
_NEWS_WEIGHTS = {
    "world": (2, 3),
    "cctv": (2, 2),
    "news-blurbs": (3, 4),
    "news-documents": (3, 4),
    "news-headlines": (1, 1),
    "pud": (4, 4),
    "mfa": (1.5, 2),
    "milwatch": (1, 1.5),
}
_OTHER_WEIGHTS = {
    "mlqe": (2, 2),
    "tico19": (2, 2),
    "usage": (2, 1.5),
    "talks": (1, 1),
    "tatoeba": (1, 1),
    "xc-translate": (1, 1),
    "tech-headlines": (1, 1),
    "plurality": (1, 1),
    "horizon": (0.7, 0.7),
    "taiwan-md": (1, 1.5),
    "taiwan-law": (0.2, 0.5),
    "arxiv-sentences": (0.15, 0.15),
    "dictionary": (1, 1),
}
_CAPITALS_SHARE = 0.05  # of the short English sources, which get a copy in capitals
_SHORT = 120  # characters
_DIGIT = re.compile("[0-9]")
_FIGURE_WEIGHT = 1.5  # for a pair with a digit
_RENUMBERED_SHARE = 0.35  # of the examples, whose numbers are changed on both sides
# The corpora have few long sentences, and a model that has seen few drops clauses from them. So
# this share of the statements are joined in twos (Nguyen et al. 2021).
_JOINED_SHARE = 0.2
_LONGEST_JOINED = 200  # characters of English in each of the two, so that both fit the model


class _Drawn(NamedTuple):
    pair: Record
    text: str
    translation: str


def _is_short_statement(pair: Record) -> bool:
    is_statement = pair["en"].endswith(".") and pair["zh"].endswith("。")
    return is_statement and len(pair["en"]) <= _LONGEST_JOINED


def sentences(
    pairs: Iterable[Record],
    maker: ExampleMaker,
    source: str,
    target: str,
    news_share: float,
    other_share: float,
) -> Iterator[Record]:
    """The shares scale the weights. A stage that cannot read everything reads mostly news."""
    column, rng = ("zh", "en").index(target), maker.rng
    weights = {name: each[column] * news_share for name, each in _NEWS_WEIGHTS.items()}
    weights |= {name: each[column] * other_share for name, each in _OTHER_WEIGHTS.items()}
    waiting: _Drawn | None = None  # to be joined to the next
    for pair in pairs:
        weight = weights[pair["source"]]
        if _DIGIT.search(pair[source]):
            weight *= _FIGURE_WEIGHT
        for _ in range(int(weight + rng.random())):
            text = cleaning.house_style(pair[source], source)
            translation = cleaning.house_style(pair[target], target)
            if target == "en" and pair["source"] in HEADLINE_SOURCES:
                translation = cleaning.in_sentence_case(translation, maker.common_words)
            if rng.random() < _RENUMBERED_SHARE:
                text, translation = with_other_numbers(text, translation, source, rng)
            if _is_short_statement(pair) and rng.random() < _JOINED_SHARE:
                if waiting is None:
                    waiting = _Drawn(pair, text, translation)
                    continue
                if waiting.pair is not pair:  # or the model would learn to repeat itself
                    text = run_on(waiting.text, text, source, is_source=True)
                    translation = run_on(waiting.translation, translation, target, is_source=False)
                    waiting = None
            yield maker.example(source, target, document=text, target=translation)
            if source == "en" and len(text) < _SHORT and rng.random() < _CAPITALS_SHARE:
                yield maker.example(source, target, document=text.upper(), target=translation)
    if waiting is not None:
        yield maker.example(source, target, document=waiting.text, target=waiting.translation)
