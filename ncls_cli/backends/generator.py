"""Texts in, hypotheses out: what commands and validation ask of any model or service."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ncls_cli.jsonl import Record
from ncls_cli.model.search_options import SearchOptions


@dataclass(frozen=True)
class Hypothesis:
    text: str
    score: float = 0.0
    features: dict[str, float] = field(default_factory=dict)
    cost: int = 0  # of the search that found it, in hypotheses generated


Finished = dict[int, list[Hypothesis]]  # by the place of the text


class Generator(Protocol):
    def generate(
        self, texts: Sequence[str], options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        """From one to `count` distinct hypotheses for each text, the best first. No text is blank.

        They come a batch at a time and in any order, so that each can be saved once it is made.
        """

    def fits(self, text: str) -> bool:
        """Whether it would read the whole of this text."""

    def report_losses(self) -> None:
        """Warn of whatever was cut or not understood since the last report."""


class LocalGenerator(Generator, Protocol):
    def log_probabilities(self, texts: Sequence[str], outputs: Sequence[str]) -> list[float]:
        """Of writing each output, and then stopping, for its text."""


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


def distinct(hypotheses: Iterable[Hypothesis], count: int) -> list[Hypothesis]:
    """The first `count` texts. Different tokens can spell the same text."""
    by_text: dict[str, Hypothesis] = {}
    for hypothesis in hypotheses:
        by_text.setdefault(hypothesis.text, hypothesis)
        if len(by_text) == count:
            break
    return list(by_text.values())


def nbest_entry(source: str, hypotheses: Iterable[Hypothesis]) -> Record:
    """One segment's list, as a record's `nbest` holds it."""
    listed = [{"text": h.text, "score": h.score, "features": h.features} for h in hypotheses]
    return {"source": source, "hypotheses": listed}
