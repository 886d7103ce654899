"""Texts in, hypotheses out: what commands and validation ask of any model or service."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ncls_cli.search.options import SearchOptions


@dataclass(frozen=True)
class Hypothesis:
    text: str
    score: float = 0.0
    features: dict[str, float] = field(default_factory=dict)


Finished = dict[int, list[Hypothesis]]  # by the place of the text


class Generator(Protocol):
    def generate(
        self, texts: Sequence[str], options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        """From one to `count` distinct hypotheses for each text, the best first. No text is blank.

        They come a batch at a time and in any order, so that each can be saved once it is made.
        """

    def report_losses(self) -> None:
        """Warn of whatever was cut or not understood in all the texts so far."""


def generate_all(
    generator: Generator, texts: Sequence[str], options: SearchOptions, count: int = 1
) -> list[list[Hypothesis]]:
    """The hypotheses in the order of the texts. Empty text gives empty output."""
    results = [[Hypothesis("")] for _ in texts]
    places = [place for place, text in enumerate(texts) if text.strip()]
    for finished in generator.generate([texts[place] for place in places], options, count):
        for index, hypotheses in finished.items():
            results[places[index]] = hypotheses
    return results


def distinct(hypotheses: Iterator[Hypothesis], count: int) -> list[Hypothesis]:
    """The first `count` texts. Different tokens can spell the same text."""
    by_text: dict[str, Hypothesis] = {}
    for hypothesis in hypotheses:
        by_text.setdefault(hypothesis.text, hypothesis)
        if len(by_text) == count:
            break
    return list(by_text.values())
