"""The N-best lists of a record, as reranking reads and rewrites them."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ncls_cli.errors import BadRecord
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, in_shape_of
from ncls_cli.search.options import MAX_BEAM

_SHAPE = '[{"source": "...", "hypotheses": [{"text": "...", "score": 0, "features": {}}]}]'


@dataclass
class Candidates:
    """One segment's hypotheses, in the order of the decoder's scores."""

    source: str
    hypotheses: list[Record]
    features: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def texts(self) -> list[str]:
        return [each["text"] for each in self.hypotheses]

    @property
    def offers_choice(self) -> bool:
        return len(self.hypotheses) > 1


def read_lists(record: Record) -> list[Candidates]:
    """Check the record's "nbest", and return the list of each segment."""
    if "nbest" not in record:
        raise BadRecord('no "nbest" field; decode and translate write one with --nbest N')
    if not isinstance(record["nbest"], list):
        raise BadRecord(f'"nbest" must be like {_SHAPE}')
    return list(map(_read_entry, record["nbest"]))


def _read_entry(entry: Any) -> Candidates:
    match entry:
        case {"source": str(source), "hypotheses": [_, *_] as hypotheses}:
            if len(hypotheses) > MAX_BEAM:
                raise BadRecord(f"a list is over the limit of {MAX_BEAM:,} hypotheses")
            rows = list(map(_own_features, hypotheses))
        case _:
            raise BadRecord(f'"nbest" must be like {_SHAPE}')
    order = sorted(range(len(rows)), key=lambda place: -rows[place]["score"])
    names = [name for name in rows[0] if all(name in row for row in rows)]
    features = {name: np.array([rows[place][name] for place in order]) for name in names}
    return Candidates(source, [hypotheses[place] for place in order], features)


def _own_features(hypothesis: Any) -> dict[str, float]:
    match hypothesis:
        case {"text": str()} if isinstance(given := hypothesis.get("features", {}), dict):
            given = {**given, "score": hypothesis.get("score", 0)}
            return {name: _number(name, value) for name, value in given.items()}
    raise BadRecord(f'"nbest" must be like {_SHAPE}')


def _number(name: str, value: Any) -> float:
    try:
        if not isinstance(value, str) and math.isfinite(number := float(value)):
            return number
    except (OverflowError, TypeError):
        pass
    raise BadRecord(f'a hypothesis has a "{name[:40]}" that is not a finite number')


def write_ranked(
    record: Record, lists: list[Candidates], totals: list[np.ndarray], to: str
) -> None:
    """Sort each list by its totals, with the features that it now has, and write the winners."""
    entries, winners = record["nbest"], []
    for entry, each, total in zip(entries, lists, totals, strict=True):
        added = {name: row.tolist() for name, row in each.features.items() if name != "score"}
        for place, hypothesis in enumerate(each.hypotheses):
            fresh = {name: row[place] for name, row in added.items()}
            hypothesis["features"] = hypothesis.get("features", {}) | fresh
        entry["hypotheses"] = [each.hypotheses[i] for i in np.argsort(-total, kind="stable")]
        winners.append(entry["hypotheses"][0]["text"])
    earlier = record[to] if to in record else record.get("output", "")
    Pipe(to=to).write(record, in_shape_of(earlier, winners))
    record["nbest"] = entries
