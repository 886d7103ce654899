"""Searching again, under constraints, for the outputs that got a fact wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ncls_cli.constraints.faults import Standard
from ncls_cli.constraints.phrases import Speller
from ncls_cli.search.beam import Ended
from ncls_cli.search.constrained import ConstrainedSearch, Phrase
from ncls_cli.search.decoding import Decoding
from ncls_cli.search.options import SearchOptions, SearchRules

LEAST_BEAM = 6  # it is shared among the banks
_CANDIDATES = 3  # a numeral in words is not constrained, so the best may still have a fault
_MOST_GROWTH, _SPARE_TOKENS = 1.5, 12  # over the first search's output, which may lack a clause
# In log probability. On validation sentences, a dearer translation mostly rambled.
_MOST_FOR_A_NAME = 12.0


@dataclass(frozen=True)
class SecondSearch:
    speller: Speller
    start: Sequence[int]
    options: SearchOptions
    rules: SearchRules
    words: np.ndarray | None

    def run(
        self,
        decoding: Decoding,
        standards: Sequence[Standard],
        limits: Sequence[int],
        firsts: Sequence[tuple[str, Ended]],
        count: int,
    ) -> list[list[tuple[str, Ended]]]:
        """For each input, hypotheses with their texts. All the standards are of one route."""
        like = standards[0]
        reserved = self.speller.reserved(like.knows_numbers, like.keeps_latin_for_names)
        options = replace(self.options, beam=max(LEAST_BEAM, self.options.beam or 1))
        search = ConstrainedSearch(decoding, self.start, options, self.rules, reserved, self.words)
        facts = [each.owed_after(text) for each, (text, _) in zip(standards, firsts, strict=True)]
        phrases = list(map(self.speller.phrases, facts))
        first_lengths = [len(ended.tokens) for _, ended in firsts]
        limits = list(map(_without_room_to_ramble, limits, first_lengths, phrases))
        found = search.run(phrases, limits, max(count, _CANDIDATES))
        return [
            [(self.speller.text(ended.tokens, placed, owed), ended) for ended, placed in own]
            for owed, own in zip(facts, found, strict=True)
        ]


def is_worth_a_name(first: Ended, second: Ended) -> bool:
    """Unlike a figure, a name may be a wrong guess, and the model is then much against it."""
    return first.log_probability - second.log_probability <= _MOST_FOR_A_NAME


def _without_room_to_ramble(limit: int, first_length: int, phrases: Sequence[Phrase]) -> int:
    """A model that finds no place for a phrase invents sentences, for as long as it may."""
    owed = sum(len(phrase.spellings[0]) for phrase in phrases if phrase.required)
    return min(limit, int(_MOST_GROWTH * first_length) + _SPARE_TOKENS + owed)
