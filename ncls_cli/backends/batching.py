"""What every local model does around its search: batching, bounding outputs, counting losses."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ncls_cli.model.search_options import DEFAULT_SEARCH, SearchOptions
from ncls_cli.text.vocabulary import HIGH_UNKNOWN_RATE

log = logging.getLogger(__name__)

_BATCH_SOURCE_TOKENS = 160  # for each input of a usual batch; longer inputs make a smaller one


def settle(options: SearchOptions, own: SearchOptions, count: int) -> SearchOptions:
    """The user's options over the model's own, with a beam wide enough for `count` hypotheses."""
    search = options.over(own).over(DEFAULT_SEARCH)
    return replace(search, beam=max(search.beam or 1, count))


def translation_limit(source_length: int, search: SearchOptions) -> int:
    """A translation far longer than its source is a loop, as OPUS-MT falls into on headlines."""
    assert search.max_length is not None
    return min(search.max_length, max(4 * source_length + 32, search.min_length or 0))


def plan_batches(
    sources: Mapping[int, list[int]], size: int | None, usual: int, workers: int = 1
) -> Iterator[list[int]]:
    """Places of inputs, with like lengths together: `size` of them, or at most `usual`."""
    order = sorted(sources, key=lambda place: -len(sources[place]))
    start = 0
    while start < len(order):
        longest = max(len(sources[order[start]]), _BATCH_SOURCE_TOKENS)
        room = max(1, usual * _BATCH_SOURCE_TOKENS // longest)
        # Rounds of equal batches, so that no worker idles through the last.
        left = len(order) - start
        even = math.ceil(left / (workers * math.ceil(left / (workers * room))))
        for _ in range(workers):
            if batch := order[start : start + (size or even)]:
                yield batch
            start += len(batch)


class Losses:
    def __init__(self) -> None:
        self._texts = self._tokens = self._unknown = 0
        self._faults: Counter[str] = Counter()

    def fit(self, ids: list[int], limit: int, unknown_id: int) -> list[int]:
        """An input, truncated to the limit and counted."""
        self._texts += 1
        self._tokens += len(ids)
        self._unknown += ids.count(unknown_id)
        self._faults[f"inputs were truncated to the model's {limit} tokens"] += len(ids) > limit
        return ids[:limit]

    def fit_scored(self, ids: list[int], limit: int) -> list[int]:
        """The same for a text whose probability is asked."""
        self._faults[f"texts were scored on only their first {limit} tokens"] += len(ids) > limit
        return ids[:limit]

    def wrong_language(self, expected: str) -> None:
        self._faults[f"inputs do not look like {expected}, which this task reads"] += 1

    def cut(self, count: int) -> None:
        self._faults["outputs were cut at the length limit; --max-length raises it"] += count

    def report(self) -> None:
        for what, count in (+self._faults).items():
            log.warning("%d of %d %s", count, self._texts, what)
        if self._unknown > HIGH_UNKNOWN_RATE * self._tokens:
            rate = 100 * self._unknown / self._tokens
            log.warning("%.1f%% of input tokens are unknown to the model", rate)
        self._texts = self._tokens = self._unknown = 0
        self._faults.clear()
