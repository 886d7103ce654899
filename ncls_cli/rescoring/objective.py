"""How good each hypothesis is by the references, as statistics that add up to a corpus score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.jsonl import Record
from ncls_cli.metrics.realignment import recut
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.metrics.translation import CorpusMetric, make_metric
from ncls_cli.records import Text, get_segments, join_segments
from ncls_cli.rescoring.lists import Candidates
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import choose_script

MAX_HYPOTHESES = 10_000_000  # lists, times the length of the longest


@dataclass(frozen=True)
class Objective:
    metric: str  # bleu, or rouge for the mean of the three scores
    references: Sequence[str]
    language: str | None
    lowercase: bool

    @cached_property
    def _rouge(self) -> Rouge:
        return Rouge()

    def statistics(self, record: Record, lists: list[Candidates]) -> list[np.ndarray]:
        """(hypotheses, statistics) for each list."""
        whole = [get_segments(record, name, "--reference") for name in self.references]
        script = choose_script(self.language, *map(join_segments, whole))
        cut = (_by_list(reference, record, lists) for reference in whole)
        results = []
        for each, *references in zip(lists, *cut, strict=True):
            if self.metric == "rouge":
                scores = (self._rouge.score(text, references, script) for text in each.texts)
                rows = [[100 * sum(three) / 3, 1] for three in scores]
            else:
                bleu = _bleu(base_language(self.language or script), self.lowercase)
                rows = bleu.statistics([(text, references) for text in each.texts])
            results.append(np.array(rows, float))
        return results

    def score(self, sums: np.ndarray) -> np.ndarray:
        return sums[..., 0] / sums[..., 1] if self.metric == "rouge" else bleu_of_sums(sums)


def bleu_of_sums(sums: np.ndarray) -> np.ndarray:
    """sacrebleu's formula, for many corpora at once."""
    length, wanted, matches, totals = sums[..., 0], sums[..., 1], sums[..., 2:6], sums[..., 6:]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    brevity = np.minimum(0, 1 - wanted / length.clip(1))
    score = 100 * np.exp(brevity + np.log(smoothed / totals.clip(1)).mean(axis=-1))
    return score * (matches[..., 0] > 0) * (totals[..., -1] > 0)


def stacked(tables: Sequence[np.ndarray]) -> np.ndarray:
    """(lists, hypotheses, columns). A short list repeats its first, which changes no choice."""
    longest = max(map(len, tables))
    if len(tables) * longest > MAX_HYPOTHESES:
        raise NclsError(f"the lists are over the limit of {MAX_HYPOTHESES:,} hypotheses in all")
    places = np.arange(longest)
    return np.stack([table[np.where(places < len(table), places, 0)] for table in tables])


@cache
def _bleu(language: str, lowercase: bool) -> CorpusMetric:
    return make_metric("bleu", language, lowercase, one_record=False)


def _by_list(reference: Text, record: Record, lists: list[Candidates]) -> list[str]:
    """Unless the lists are those of a document cut as its reference is, recut the reference."""
    aligned = record.get("document") == [each.source for each in lists]
    if aligned and isinstance(reference, list) and len(reference) == len(lists):
        return reference
    if len(lists) < 2:
        return [join_segments(reference)] * len(lists)
    return recut(join_segments(reference), [each.texts[:1] for each in lists])
