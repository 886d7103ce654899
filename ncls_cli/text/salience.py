"""Choosing sentences by centrality and position together, in time that grows with the text."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ncls_cli.text.lexrank import tf_idf
from ncls_cli.text.script import CHARACTERS_A_WORD, has_han, length_in_words
from ncls_cli.text.words import plain_tokens

# Chosen on the first half of cnndm-1000, by benchmarks/extraction.py.
WEIGHTS = {
    "centrality": 1.0,  # the powers of a sentence's factors
    "position": 1.0,
    "brevity": 1.0,
    "novelty": 4.0,
    "quotation": 0.7,  # what is left to a sentence that opens with one, or with a pronoun
    "reach": 3.0,  # sentences on the subject, after which position counts half as much
    "floor": 0.04,  # what is left of position at the end of a long text
    "usual_length": 25.0,  # words; a longer sentence is central only by having more of them
}
_FRAGMENT = 0.3  # what is left to a heading or a caption
_FEWEST_WORDS = 2
_LISTING = re.compile(r" \| |(?:[.…·] ?){5}")  # a table's row, or a line of the contents
_LEANS_ON_ANOTHER = re.compile(r"[\"'`“‘「他她它但]|(?i:he|she|they|it|i|we|but|and)\b")
_ENDS_AS_A_SENTENCE = re.compile(r"[.!?。！？।؟۔։።။។][\W\d_]{0,12}$")
_JUDGED_IN_TURN = 200  # each of these choices is a pass over the text
_FUNCTION_WORD = re.compile(
    "a|about|after|all|also|an|and|are|as|at|be|been|but|by|can|could|for|from|had|has|have|he|her"
    "|his|i|if|in|into|is|it|its|more|my|no|not|of|on|or|our|out|s|said|she|so|t|than|that|the"
    "|their|them|there|they|this|to|up|was|we|were|what|when|which|who|will|with|would|you"
)


def by_salience(sentences: Sequence[str]) -> Iterator[int]:
    """Yield the sentences' places, best first, judging each by what it adds to those before."""
    count, tokens = len(sentences), list(map(plain_tokens, sentences))
    terms, rows, weights = tf_idf(list(map(_terms, tokens)))
    if not len(terms):
        yield from range(count)
        return
    # The sum of a sentence's cosines with all others, without making them.
    centrality = np.bincount(rows, weights * (np.bincount(terms, weights)[terms] - weights), count)
    centrality = centrality.clip(0) / max(np.percentile(centrality, 75), centrality.mean(), 1e-9)
    lengths = [
        len(own) / (CHARACTERS_A_WORD if has_han(s) else 1)
        for s, own in zip(sentences, tokens, strict=True)
    ]
    whole = np.array(list(map(_wholeness, sentences)))
    # A preamble on other matters uses up none of the opening's advantage.
    on_subject = centrality.clip(max=1) * whole
    position = WEIGHTS["floor"] + 1 / (1 + (on_subject.cumsum() - on_subject) / WEIGHTS["reach"])
    scores = (
        whole
        * (centrality + 0.01) ** WEIGHTS["centrality"]
        * position ** WEIGHTS["position"]
        * (np.array(lengths) / WEIGHTS["usual_length"]).clip(1) ** -WEIGHTS["brevity"]
        * [WEIGHTS["quotation"] if _LEANS_ON_ANOTHER.match(each) else 1 for each in sentences]
    )
    said = np.zeros(terms[-1] + 1, bool)
    left = np.ones(count, bool)
    for _ in range(min(count, _JUDGED_IN_TURN)):
        repeated = np.bincount(rows, np.where(said[terms], weights**2, 0), count)
        novelty = (1.01 - repeated) ** WEIGHTS["novelty"]
        best = int(np.where(left, scores * novelty, -1).argmax())
        left[best], said[terms[rows == best]] = False, True
        yield best
    yield from (place for place in np.argsort(-scores, kind="stable").tolist() if left[place])


def _wholeness(sentence: str) -> float:
    if _LISTING.search(sentence) or length_in_words(sentence) < _FEWEST_WORDS:
        return _FRAGMENT**2
    return 1 if _ENDS_AS_A_SENTENCE.search(sentence[-16:]) else _FRAGMENT


def _terms(tokens: list[str]) -> list[str]:
    """The first letters of a word stand for its stem. Most Chinese words have two characters."""
    terms = []
    for token, following in pairwise([*tokens, ""]):
        if len(token) == 1 and has_han(token):
            if has_han(following):
                terms.append(token + following)
        elif not _FUNCTION_WORD.fullmatch(token):
            terms.append(token[:6])
    return terms
