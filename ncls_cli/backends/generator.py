"""Texts in, hypotheses out: what commands and validation ask of any model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ncls_cli.search.options import SearchOptions


@dataclass(frozen=True)
class Hypothesis:
    text: str
    score: float
    features: dict[str, float]


class Generator(Protocol):
    def generate(
        self, texts: Sequence[str], options: SearchOptions, count: int = 1
    ) -> list[list[Hypothesis]]:
        """For each text, in order, from one to `count` distinct hypotheses, the best first."""

    def report_losses(self) -> None:
        """Warn of whatever was cut or not understood in all the texts so far."""
