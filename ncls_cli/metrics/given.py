"""A number that another tool has put in each record, treated as a metric."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

import numpy as np

from ncls_cli.errors import BadRecord
from ncls_cli.metrics.metric import Item, Metric


class Given(Metric):
    digits: ClassVar = 4  # such scores often run from 0 to 1
    needs_references: ClassVar = False

    def __init__(self, field: str) -> None:
        super().__init__()
        self._field = field
        self.labels = {field: field}  # type: ignore[misc]

    def check(self, item: Item) -> None:
        self._number(item)

    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        return np.array([[self._number(item), 1] for item in items])

    def signature(self, items: Sequence[Item]) -> str:
        return "from:records"

    def _number(self, item: Item) -> float:
        """A spreadsheet's numbers come as strings."""
        with suppress(ValueError):
            if math.isfinite(number := float(str(item.fields[self._field]))):
                return number
        raise BadRecord(f'"{self._field}" is not a number')
