"""What every metric is: statistics for each output, which add up to the score of any set of them.

Intervals, paired tests, per-record scores and tuning are all made from those sums.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ncls_cli.metrics import METRICS
from ncls_cli.metrics.rouge_tokens import Convention
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import Script

if TYPE_CHECKING:
    from ncls_cli.backends.models import Models


@dataclass(frozen=True)
class Item:
    """One record, or one realigned segment, reduced to what scoring needs."""

    output: str
    references: Sequence[str]
    script: Script  # of the references, or of the output where there are none
    document: str = ""  # only for a metric that `needs_document`
    id: object = None
    language: str | None = None  # of the references, if a flag or the record names it
    crosses_to: str | None = None  # the output's, for a metric that `takes_any_language`
    origin: tuple[str, int] | None = None  # a field and its hash, to pair items with no reference
    fields: Mapping[str, object] = field(default_factory=dict)  # for --score-field and --by


@dataclass(frozen=True)
class MetricOptions:
    convention: Convention = "standard"
    language: str | None = None
    lowercase: bool = False
    encoders: Mapping[str, str] = field(default_factory=dict)  # by metric; "" stands for them all
    layer: int | None = None
    judge: str | None = None
    models: "Models | None" = None  # where and how the learned metrics run
    multiref: str = "max"  # or "mean": how ROUGE combines several references


class Metric(ABC):
    labels: ClassVar[dict[str, str]]  # the keys that it adds to a record, and what people call them
    digits: ClassVar = 2
    needs_references: ClassVar = True
    needs_document: ClassVar = False
    needs_all_records: ClassVar = False  # one item's statistics depend on the others
    takes_any_language: ClassVar = False  # of the reference
    uses_encoder: ClassVar = False

    def __init__(self, options: MetricOptions | None = None) -> None:
        self.options = options or MetricOptions()

    def check(self, item: Item) -> None:  # noqa: B027
        """Raise BadRecord for an item that cannot be scored, while its line is still known."""

    @abstractmethod
    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        """Measure each item, as (items, statistics). `for_mean` makes those of a plain mean."""

    def scores(self, sums: np.ndarray) -> np.ndarray:
        """(..., labels) from (..., statistics), each the sum of some items' rows."""
        return sums[..., :-1] / sums[..., -1:]

    def record_scores(self, sums: np.ndarray) -> np.ndarray:
        """The same for one record, where that has a formula of its own."""
        return self.scores(sums)

    def counts(self, sums: np.ndarray) -> dict[str, int]:
        """What else a reader of the scores must know, from the sum of all items' rows."""
        return {}

    @abstractmethod
    def signature(self, items: Sequence[Item]) -> str:
        """Every setting that can change these items' score, as name:value|name:value."""

    def language_of(self, items: Sequence[Item]) -> str:
        """The language of --lang, or else the commonest among the references."""
        commonest = Counter(item.language or item.script for item in items).most_common(1)[0][0]
        return base_language(self.options.language or commonest)


def for_mean(scores: Sequence[float] | Sequence[list[float]]) -> np.ndarray:
    """The statistics of a metric that is a mean in percent, from each item's scores of 0 to 1."""
    return np.column_stack([100 * np.array(scores), np.ones(len(scores))])


def metric_class(name: str) -> type[Metric]:
    """Import the class of one of METRICS."""
    module, _, class_name = METRICS[name].partition(".")
    return getattr(import_module(f"{__package__}.{module}"), class_name)
