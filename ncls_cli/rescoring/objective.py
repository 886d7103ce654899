"""How good each hypothesis is by the references, as statistics that add up to a corpus score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.jsonl import Record
from ncls_cli.metrics.metric import Item, Metric, MetricOptions, metric_class
from ncls_cli.metrics.realignment import recut
from ncls_cli.records import Text, get_segments, join_segments
from ncls_cli.rescoring.lists import Candidates
from ncls_cli.text.script import choose_script

MAX_HYPOTHESES = 10_000_000  # lists, times the length of the longest


@dataclass(frozen=True)
class Objective:
    metric: str  # of one with several scores, such as rouge, their mean counts
    references: Sequence[str]
    options: MetricOptions

    @cached_property
    def _metric(self) -> Metric:
        return metric_class(self.metric)(self.options)

    def statistics(self, record: Record, lists: list[Candidates]) -> list[np.ndarray]:
        """(hypotheses, statistics) for each list."""
        whole = [get_segments(record, name, "--reference") for name in self.references]
        script = choose_script(self.options.language, *map(join_segments, whole))
        cut = (_by_list(reference, record, lists) for reference in whole)
        return [
            self._metric.statistics([Item(text, references, script) for text in each.texts])
            for each, *references in zip(lists, *cut, strict=True)
        ]

    def score(self, sums: np.ndarray) -> np.ndarray:
        return self._metric.scores(sums).mean(axis=-1)


def stacked(tables: Sequence[np.ndarray]) -> np.ndarray:
    """(lists, hypotheses, columns). A short list repeats its first, which changes no choice."""
    longest = max(map(len, tables))
    if len(tables) * longest > MAX_HYPOTHESES:
        raise NclsError(f"the lists are over the limit of {MAX_HYPOTHESES:,} hypotheses in all")
    places = np.arange(longest)
    return np.stack([table[np.where(places < len(table), places, 0)] for table in tables])


def _by_list(reference: Text, record: Record, lists: list[Candidates]) -> list[str]:
    """Unless the lists are those of a document cut as its reference is, recut the reference."""
    aligned = record.get("document") == [each.source for each in lists]
    if aligned and isinstance(reference, list) and len(reference) == len(lists):
        return reference
    if len(lists) < 2:
        return [join_segments(reference)] * len(lists)
    return recut(join_segments(reference), [each.texts[:1] for each in lists])
