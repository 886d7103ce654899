"""Gather and filter the sentence pairs: python -m recipes.starter.pairs CORPORA ARXIV OUT_FILE

Each record has `source`, `en` and `zh`. None is from a valid or test split.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from ncls_cli.checking.quantities import unstated
from ncls_cli.jsonl import Record
from ncls_cli.text.words import join_words
from recipes.starter import cleaning
from recipes.starter.corpora import VALID_SOURCE, Corpora, write

_RESEARCH_ONLY = ("news_commentary", VALID_SOURCE)
# Chinese characters for each English one. A fifth of the talks have a clause on one side only.
_TALK_RATIOS = (0.25, 0.44)
_LONG_BLURB = 200  # characters
_FIGURE = re.compile(r"\d+")


def gather(corpora: Corpora) -> Iterator[Record]:
    for source, en, zh in _raw_pairs(corpora):
        if source == "mlqe":
            en = join_words(en.split())  # it is tokenised
        en, zh = cleaning.tidy_pair(en, zh)
        if source not in _RESEARCH_ONLY and _is_faithful(source, en, zh):
            yield {"source": source, "en": en, "zh": zh}


def _raw_pairs(corpora: Corpora) -> Iterator[tuple[str, str, str]]:
    for story in corpora.unseen(corpora.corpus("news-en-zh"), "document", "summary"):
        yield "news-headlines", story["summary"], story["target"]
        is_cut_off = len(story["document"]) > _LONG_BLURB and story["document"][-1] not in '.?!"”'
        if story.get("document_zh") and not is_cut_off:
            yield "news-documents", story["document"], story["document_zh"]
    for name in ("parallel-more", "parallel-wide", "parallel-en-zh"):
        for record in corpora.corpus(name):
            yield record["id"].rsplit("-", 1)[0], record["en"], record["zh"]
    for record in corpora.papers("en2zh/sentences"):
        yield "arxiv-sentences", record["document"], record["target"]


def _is_faithful(source: str, en: str, zh: str) -> bool:
    if not cleaning.is_translation(en, zh):
        return False
    if source == "talks":
        low, high = _TALK_RATIOS
        if not low * len(en) - 2 <= cleaning.chinese_length(zh) <= high * len(en) + 2:
            return False
    return numbers_agree(en, zh)


def numbers_agree(en: str, zh: str) -> bool:
    """By the number check of `ncls check`, both ways. Most pairs need only the quick look."""
    if set(_FIGURE.findall(en)) == set(_FIGURE.findall(zh)):
        return True
    return not (unstated(en, zh) or unstated(zh, en))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of NAME.jsonl.xz")
    parser.add_argument("arxiv", type=Path, help="what recipes.arxiv wrote")
    parser.add_argument("out", type=Path, help="the file to write")
    arguments = parser.parse_args()
    corpora = Corpora(arguments.corpora, arguments.arxiv)
    write(arguments.out, corpora.unseen(gather(corpora), "en", "zh"))


if __name__ == "__main__":
    main()
