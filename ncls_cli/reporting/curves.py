"""Learning curves, from the progress records that `train` writes."""

from collections.abc import Sequence

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import Record
from ncls_cli.records import Source
from ncls_cli.reporting.chart import Point

Curves = dict[str, dict[str, list[Point]]]  # by what is measured, and then by run

_MEASURES = {
    "Training loss": ("train", "loss"),
    "Validation loss": ("valid", "loss"),
    "Validation ROUGE-1": ("valid", "rouge1"),
}
_LARGEST = 1e12


def read_curves(logs: Sequence[Source], names: Sequence[str]) -> Curves:
    """Read each run's losses and ROUGE-1 by update, from its log."""
    curves: Curves = {measure: {} for measure in _MEASURES}
    for log, name in zip(logs, names, strict=True):
        for points in log.read(_points):
            for measure, point in points.items():
                curve = curves[measure].setdefault(name, [])
                # A resumed run repeats the updates since its last save, and those are what count.
                while curve and curve[-1][0] >= point[0]:
                    curve.pop()
                curve.append(point)
        if not any(name in runs for runs in curves.values()):
            raise NclsError(f"{log.name} has no progress records")
    return {measure: runs for measure, runs in curves.items() if runs}


def _points(record: Record) -> dict[str, Point]:
    if "event" not in record:
        raise BadRecord("this is not a progress record; give what ncls train wrote to stdout")
    return {
        measure: (_figure(record, "step"), _figure(record, key))
        for measure, (event, key) in _MEASURES.items()
        if record["event"] == event
    }


def _figure(record: Record, key: str) -> float:
    value = record.get(key)
    if not isinstance(value, int | float) or not 0 <= value < _LARGEST:
        raise BadRecord(f'"{key}" must be a number from 0 to {_LARGEST:g}')
    return round(value, 6)
