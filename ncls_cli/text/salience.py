"""Choosing sentences by centrality and position together, in time that grows with the text."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from ncls_cli.text.candidates import Candidate
from ncls_cli.text.lexrank import tf_idf
from ncls_cli.text.script import CHARACTERS_A_WORD, has_han
from ncls_cli.text.words import plain_tokens

# A sentence's score is the weighted sum of its features. `python -m recipes.salience` fits these.
WEIGHTS = {
    "centrality": 1.61,
    "position": 1.83,
    "long": -0.81,
    "short": -0.15,
    "title": 1.11,
    "aside": -0.49,
    "personal": -0.43,
    "reported": -0.24,
    "figure": 0.44,
    "colon": -0.46,
    # These two depend on what has been chosen already.
    "novelty": 4.07,
    "neighbour": 0.98,
}
_SAYS_LITTLE = -4.0  # not fitted, so that such a sentence is the last resort
_REACH = 3.0  # sentences on the subject, after which position counts half as much
_FLOOR = 0.04  # what is left of position at the end of a long text
_SHORT, _LONG = 15, 25  # words; a longer sentence is central only by having more of them
_LONG_CHINESE = 45  # it goes on after a comma where English would stop
_WORDING = {
    "aside": re.compile(
        r"^(?:[\"'`“‘「但而]|然而|不过|此外|同时|另外|所以|于是"
        r"|(?i:i|we|but|and|however|yet|so|also|instead)\b)"
    ),
    "personal": re.compile(r"(?i)\b(?:i|you|my|me|we|our|your)\b|我(?![国军方省市])"),
    "reported": re.compile(r"\b(?:said|says|told)\b"),
    "figure": re.compile(r"\d"),
    "colon": re.compile(r"[:：—]| --? "),
}
LIKELIEST = 11  # sentences, of which every three are tried together
_JUDGED_IN_TURN = 200  # each of these choices is a pass over the text
_FUNCTION_WORD = re.compile(
    "a|about|after|all|also|an|and|are|as|at|be|been|but|by|can|could|for|from|had|has|have|he|her"
    "|his|i|if|in|into|is|it|its|more|my|no|not|of|on|or|our|out|s|said|she|so|t|than|that|the"
    "|their|them|there|they|this|to|up|was|we|were|what|when|which|who|will|with|would|you"
)


def by_salience(candidates: Sequence[Candidate], title: str = "") -> Iterator[int]:
    """Yield the candidates' places, best first, each after the one that it needs."""
    return Salience(candidates, title).ranked() if candidates else iter(())


class Salience:
    """`features` is (candidates, weights but the last two), in the order of WEIGHTS."""

    def __init__(self, candidates: Sequence[Candidate], title: str) -> None:
        count, tokens = len(candidates), [plain_tokens(each.body) for each in candidates]
        own_terms = list(map(_terms, tokens))
        terms, rows, weights = self._vectors = tf_idf(own_terms)
        # The sum of a sentence's cosines with all others, without making them.
        cosines = np.bincount(rows, weights * (np.bincount(terms, weights)[terms] - weights), count)
        usual = max(np.percentile(cosines, 75), cosines.mean(), 1e-9)
        centrality = cosines.clip(0) / usual
        # A preamble on other matters uses up none of the opening's advantage.
        on_subject = centrality.clip(max=1)
        position = _FLOOR + 1 / (1 + (on_subject.cumsum() - on_subject) / _REACH)
        is_chinese = np.array([has_han(each.body) for each in candidates])
        units = np.array([max(1, len(own)) for own in tokens])
        words = units / np.where(is_chinese, CHARACTERS_A_WORD, 1)
        in_title = set(_terms(plain_tokens(title)))
        columns = [
            np.log(centrality + 0.01),
            np.log(position),
            np.log(words / np.where(is_chinese, _LONG_CHINESE, _LONG)).clip(min=0),
            np.log(_SHORT / words).clip(min=0),
            np.array([len(in_title.intersection(own)) for own in own_terms]) / (len(in_title) or 1),
            *([bool(each.search(x.body)) for x in candidates] for each in _WORDING.values()),
        ]
        self.features = np.array(columns, float).T
        self.handicaps = np.array([_SAYS_LITTLE if x.says_little else 0 for x in candidates])
        self.needs = np.array([-1 if x.needs is None else x.needs for x in candidates], int)

    def scores(self) -> np.ndarray:
        """Each candidate's, before any is chosen."""
        return self.features @ list(WEIGHTS.values())[:-2] + self.handicaps

    def triples(self, places: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Every three of these places that need no other, and all the features of each three."""
        found = [
            triple
            for triple in combinations(sorted(places), 3)
            if all(self.needs[place] < 0 or self.needs[place] in triple for place in triple)
        ]
        triples = np.array(found, int).reshape(-1, 3)
        terms, rows, weights = self._vectors
        own = np.isin(rows, places)
        _, columns = np.unique(terms[own], return_inverse=True)
        squares = np.zeros((len(places), own.sum()))  # (places, terms)
        squares[np.searchsorted(sorted(places), rows[own]), columns] = weights[own] ** 2
        first, second, third = squares[np.searchsorted(sorted(places), triples.T)]
        repeated = (second * (first > 0)).sum(1), (third * (first + second > 0)).sum(1)
        novelty = _novelty(np.array(repeated)).sum(0)
        neighbours = (np.diff(triples) == 1).sum(1)
        return triples, np.column_stack([self.features[triples].sum(1), novelty, neighbours])

    def _best_three(self, scores: np.ndarray) -> np.ndarray:
        """A usual summary is chosen as a whole. All places, if no three will do."""
        triples, features = self.triples(np.argsort(-scores, kind="stable")[:LIKELIEST].tolist())
        if not len(triples):
            return np.arange(len(scores))
        totals = features @ list(WEIGHTS.values()) + self.handicaps[triples].sum(1)
        return triples[totals.argmax()]

    def ranked(self) -> Iterator[int]:
        """Yield the places, judging each sentence by what it adds to those before."""
        (terms, rows, weights), scores = self._vectors, self.scores()
        count = len(scores)
        is_chosen, is_said = np.zeros(count, bool), np.zeros(len(terms), bool)
        is_among_best = np.isin(np.arange(count), self._best_three(scores))
        for turn in range(min(count, _JUDGED_IN_TURN)):
            repeated = np.bincount(rows, np.where(is_said[terms], weights**2, 0), count)
            neighbours = np.convolve(is_chosen.astype(float), [1, 0, 1])[1:-1]
            gains = WEIGHTS["novelty"] * _novelty(repeated) + WEIGHTS["neighbour"] * neighbours
            is_free = ~is_chosen & ((self.needs < 0) | is_chosen[self.needs])
            if turn < 3:
                is_free &= is_among_best
            best = int(np.where(is_free, scores + gains, -np.inf).argmax())
            is_chosen[best], is_said[terms[rows == best]] = True, True
            yield best
        # The dependent ones come last and in the text's order, and so each after the one it needs.
        rest = np.argsort(np.where(self.needs < 0, -scores, np.inf), kind="stable")
        yield from rest[~is_chosen[rest]].tolist()


def _novelty(repeated: np.ndarray) -> np.ndarray:
    return np.log(1.01 - repeated)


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
