"""Sentence boundary F1 on documents that are given as lists of sentences."""

import re
from collections.abc import Iterable
from itertools import accumulate

from ncls_cli.text.sentences import split_sentences

_HAS_FINAL_PUNCTUATION = re.compile(r"[.!?。！？][\"'”’)）」』]*$")


def boundary_f1(documents: Iterable[list[str]], language: str) -> float:
    """Rejoin each document's sentences, without those that lack final punctuation, and split it."""
    hits = total = 0
    for document in documents:
        sentences = [
            each.strip() for each in document if _HAS_FINAL_PUNCTUATION.search(each.strip())
        ]
        text = ("" if language == "zh" else " ").join(sentences)
        wanted, found = _boundaries(sentences), _boundaries(split_sentences(text))
        hits += len(wanted & found)
        total += len(wanted) + len(found)
    return 200 * hits / total


def _boundaries(sentences: list[str]) -> set[int]:
    """Counted in characters other than white space. The end of the document is no boundary."""
    return set(accumulate(len("".join(sentence.split())) for sentence in sentences[:-1]))
