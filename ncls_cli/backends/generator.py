"""Texts in, hypotheses out: what commands and validation ask of any model or service."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ncls_cli.backends.routing import Capability, Route
from ncls_cli.errors import Failure
from ncls_cli.jsonl import Record
from ncls_cli.search.options import SearchOptions
from ncls_cli.warnings import Warnings


@dataclass(frozen=True)
class Hypothesis:
    text: str
    score: float = 0.0
    features: dict[str, float] = field(default_factory=dict)
    cost: int = 0  # of the search that found it, in hypotheses generated
    warnings: Warnings = ()


Finished = dict[int, list[Hypothesis] | Failure]  # by the place of the text


class Generator(Protocol):
    capabilities: Sequence[Capability]
    instructed: bool = False  # it is an LLM, and is told its job and the glossary in words
    arithmetic: str = ""  # a local model's precision and device, such as "fp32 on cpu"
    constrained: bool = False  # it keeps the facts itself, if its job says so

    def window(self, route: Route) -> int:
        """How many tokens of a text it reads."""

    def count_tokens(self, text: str, route: Route) -> int:
        """It may stop counting once it is past the window."""

    def reads_terms(self, route: Route) -> bool:
        """Whether it is shown the glossary's terms. Any other gets placeholders for them."""
        return self.instructed

    def would_keep(self, text: str, output: str, route: Route) -> bool:
        """Whether an output from the cache is one that it would not search for again."""
        return True

    def usage(self) -> tuple[int, int]:
        """How many tokens an LLM has read and written so far."""
        return 0, 0

    def generate(
        self, texts: Sequence[str], route: Route, options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        """From one to `count` distinct hypotheses for each text, the best first. No text is blank.

        They come a batch at a time and in any order, so that each can be saved once it is made.
        A fault that no text could survive is raised.
        """


def generate_all(
    generator: Generator, texts: Sequence[str], route: Route, options: SearchOptions
) -> list[Hypothesis]:
    """The best hypothesis of each text, in their order. A failure is raised."""
    found = {}
    for finished in generator.generate(texts, route, options):
        for place, outcome in finished.items():
            if isinstance(outcome, Failure):
                raise outcome.error
            found[place] = outcome[0]
    return [found[place] for place in range(len(texts))]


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
