"""Choosing sentences by centrality and position together, in time that grows with the text."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ncls_cli.text.candidates import Candidate
from ncls_cli.text.lexrank import tf_idf
from ncls_cli.text.script import CHARACTERS_A_WORD, has_han
from ncls_cli.text.words import plain_tokens

# Chosen on the first half of cnndm-1000 and the training split of milwatch-zh-en, by
# benchmarks/extraction.py.
WEIGHTS = {
    "centrality": 1.0,  # the powers of a sentence's factors
    "position": 1.0,
    "brevity": 0.5,
    "terseness": 0.3,
    "novelty": 4.0,
    "title": 4.0,  # what a sentence gains by having all the title's words
    "aside": 0.7,  # what is left to a quotation, or to a sentence that opens with "but"
    "personal": 0.7,  # to one with an "I" or a "you"
    "reported": 0.8,  # and to one that tells what somebody said
    "reach": 3.0,  # sentences on the subject, after which position counts half as much
    "floor": 0.04,  # what is left of position at the end of a long text
    "usual_length": 25.0,  # words; a longer sentence is central only by having more of them
    "usual_length_zh": 45.0,  # Chinese goes on after a comma where English would stop
}
_SAYS_LITTLE = 0.1  # what is left to a sentence that says little by itself
_TERSE = 15  # words; a shorter sentence has few that it could share with the others
_WORDING = {
    "aside": re.compile(
        r"^(?:[\"'`“‘「但而]|然而|不过|此外|同时|另外|所以|于是"
        r"|(?i:i|we|but|and|however|yet|so|also|instead)\b)"
    ),
    "personal": re.compile(r"(?i)\b(?:i|you|my|me|we|our|your)\b|我(?![国军方省市])"),
    "reported": re.compile(r"\b(?:said|says|told)\b"),
}
_JUDGED_IN_TURN = 200  # each of these choices is a pass over the text
_FUNCTION_WORD = re.compile(
    "a|about|after|all|also|an|and|are|as|at|be|been|but|by|can|could|for|from|had|has|have|he|her"
    "|his|i|if|in|into|is|it|its|more|my|no|not|of|on|or|our|out|s|said|she|so|t|than|that|the"
    "|their|them|there|they|this|to|up|was|we|were|what|when|which|who|will|with|would|you"
)


def by_salience(candidates: Sequence[Candidate], title: str = "") -> Iterator[int]:
    """Yield the candidates' places, best first, each after the one that it needs."""
    return Salience(candidates, title).ranked()


class Salience:
    """What is known of each candidate, whatever the weights."""

    def __init__(self, candidates: Sequence[Candidate], title: str) -> None:
        count, tokens = len(candidates), [plain_tokens(each.body) for each in candidates]
        own_terms = list(map(_terms, tokens))
        terms, rows, weights = self._vectors = tf_idf(own_terms)
        # The sum of a sentence's cosines with all others, without making them.
        cosines = np.bincount(rows, weights * (np.bincount(terms, weights)[terms] - weights), count)
        usual = max(np.percentile(cosines, 75), cosines.mean(), 1e-9) if count else 1
        self._centrality = cosines.clip(0) / usual
        self._is_chinese = np.array([has_han(each.body) for each in candidates])
        units = np.array([max(1, len(own)) for own in tokens])
        self._words = units / np.where(self._is_chinese, CHARACTERS_A_WORD, 1)
        in_title = set(_terms(plain_tokens(title)))
        shared = np.array([len(in_title.intersection(own)) for own in own_terms])
        self._share_of_title = shared / max(1, len(in_title))
        self._wording = {
            name: np.array([pattern.search(each.body) is not None for each in candidates])
            for name, pattern in _WORDING.items()
        }
        self._says_little = np.array([each.says_little for each in candidates])
        self._needs = np.array([-1 if x.needs is None else x.needs for x in candidates], int)

    def ranked(self) -> Iterator[int]:
        """Yield the places, judging each sentence by what it adds to those before."""
        (terms, rows, weights), scores = self._vectors, self._scores()
        count = len(scores)
        said, is_chosen = np.zeros(len(terms), bool), np.zeros(count, bool)
        for _ in range(min(count, _JUDGED_IN_TURN)):
            repeated = np.bincount(rows, np.where(said[terms], weights**2, 0), count)
            novelty = (1.01 - repeated) ** WEIGHTS["novelty"]
            is_free = ~is_chosen & ((self._needs < 0) | is_chosen[self._needs])
            best = int(np.where(is_free, scores * novelty, -1).argmax())
            is_chosen[best], said[terms[rows == best]] = True, True
            yield best
        # The dependent ones come last and in the text's order, and so each after the one it needs.
        rest = np.argsort(np.where(self._needs < 0, -scores, 0), kind="stable")
        yield from rest[~is_chosen[rest]].tolist()

    def _scores(self) -> np.ndarray:
        # A preamble on other matters uses up none of the opening's advantage.
        on_subject = self._centrality.clip(max=1)
        before = on_subject.cumsum() - on_subject
        position = WEIGHTS["floor"] + 1 / (1 + before / WEIGHTS["reach"])
        usual = np.where(self._is_chinese, WEIGHTS["usual_length_zh"], WEIGHTS["usual_length"])
        return (
            (self._centrality + 0.01) ** WEIGHTS["centrality"]
            * position ** WEIGHTS["position"]
            * (self._words / usual).clip(min=1) ** -WEIGHTS["brevity"]
            * (self._words / _TERSE).clip(max=1) ** -WEIGHTS["terseness"]
            * (1 + WEIGHTS["title"] * self._share_of_title)
            * np.prod([WEIGHTS[name] ** found for name, found in self._wording.items()], axis=0)
            * np.where(self._says_little, _SAYS_LITTLE, 1)
        )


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
