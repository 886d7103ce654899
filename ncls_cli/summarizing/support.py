"""Finding the source sentence that best supports each line that a model has written."""

import math
from collections import Counter

from ncls_cli.checking.alignment import read_side
from ncls_cli.text.candidates import sentences_of
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.layout import without_code

_LONG_SENTENCE = 40  # words; a longer one shares some with any line by chance


def supporting_sentences(summary: str, document: str, title: str = "") -> list[str]:
    """One for each line: that which has most of its rare words, or their translations.

    It is empty for a line that shares no word with the document.
    """
    sentences = sentences_of(without_code(document), title)
    if not sentences or not summary:
        return []
    lines = list(map(_meanings, summary.split("\n")))
    wanted = {meaning for line in lines for word in line for meaning in word}
    # For each meaning of the summary, the sentences that have it.
    holders: dict[str, set[int]] = {meaning: set() for meaning in wanted}
    lengths = []
    for place, sentence in enumerate(sentences):
        words = _meanings(sentence)
        lengths.append(len(words))
        for meaning in wanted.intersection(each for word in words for each in word):
            holders[meaning].add(place)
    best = (_best_place(line, holders, lengths) for line in lines)
    return ["" if place is None else sentences[place] for place in best]


def _meanings(text: str) -> list[frozenset[str]]:
    """For each distinct content word: itself, and if it is Chinese its English stems."""
    words = read_side(text, shipped_dictionary()).words
    meanings = (frozenset((word.key, *word.entry.stems)) for word in words if word.is_content)
    return list(dict.fromkeys(meanings))


def _best_place(
    line: list[frozenset[str]], holders: dict[str, set[int]], lengths: list[int]
) -> int | None:
    scores: Counter[int] = Counter()
    for word in line:
        places = set[int]().union(*(holders[meaning] for meaning in word))
        for place in places:
            scores[place] += round(100 * math.log(1 + len(lengths) / len(places)))
    return max(
        sorted(scores),
        key=lambda place: scores[place] / math.sqrt(1 + lengths[place] / _LONG_SENTENCE),
        default=None,
    )
