"""What every sequence-to-sequence model does around its search: reading, batching and bounding."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from ncls_cli.backends.generator import Generator, Hypothesis
from ncls_cli.backends.routing import Capability, Route
from ncls_cli.hints.hint import Encode, Hint, encode_with_hints, readable_length
from ncls_cli.model.config import USUAL_SOURCE_TOKENS, TaskConfig
from ncls_cli.search.options import DEFAULT_SEARCH, SearchOptions
from ncls_cli.text.chinese import to_script_of
from ncls_cli.text.vocabulary import HIGH_UNKNOWN_RATE
from ncls_cli.warnings import TextWarning, Warnings

OUTPUT_CUT = TextWarning(
    "truncated",
    "the output was cut at the length limit",
    "{count} of {total} outputs were cut at the length limit; in decode and translate, "
    "--max-length raises it",
)
_UNKNOWN_TOKENS = TextWarning(
    "language",
    "much of the input is unknown to the model",
    "{count} of {total} inputs have many tokens that are unknown to the model",
)
_SAMPLE_TOKENS = 500


class LocalGenerator(Generator, ABC):
    is_pretrained = True  # else it is from ncls train

    def __init__(
        self,
        capabilities: Sequence[Capability],
        task_for: Callable[[Route], TaskConfig],
        encode: Encode,
        unknown: int,
        batch_size: int | None,
    ) -> None:
        self.capabilities = capabilities
        self.task = lru_cache(256)(task_for)  # a server's clients can spell countless routes
        self._encode, self._unknown = encode, unknown
        self._batch_size = batch_size

    def window(self, route: Route) -> int:
        return self.task(route).max_source_length

    def count_tokens(self, text: str, route: Route) -> int:
        return len(self._encode_source(route, text, self.window(route)))

    def fits(self, text: str, route: Route) -> bool:
        """Whether the model reads the text whole."""
        return self.count_tokens(text, route) <= self.window(route)

    def reads_terms(self, route: Route) -> bool:
        return bool(self.task(route).hint_marks)

    def can_read(self, text: str) -> bool:
        return not self._is_unreadable(self._encode(text, _SAMPLE_TOKENS))

    @abstractmethod
    def log_probabilities(
        self, texts: Sequence[str], outputs: Sequence[str], route: Route
    ) -> list[Hypothesis]:
        """Each output, scored with the log probability of writing it and then stopping."""

    def _read(self, texts: Sequence[str], route: Route) -> tuple[list[list[int]], list[Warnings]]:
        """The encoder's inputs, and what each has lost."""
        task, encode = self.task(route), partial(self._encode_source, route)
        sources, losses = [], []
        for text in texts:
            ids, lost = truncate(encode, text, task.max_source_length, "input")
            sources.append([*task.source_start, *ids, *task.source_end])
            losses.append((*lost, _UNKNOWN_TOKENS) if self._is_unreadable(ids) else lost)
        return sources, losses

    def _encode_source(self, route: Route, text: str, limit: int) -> list[int]:
        task = self.task(route)
        text = self._in_own_script(text, task)
        if not task.hint_marks:
            return self._encode(text, limit)
        from ncls_cli.hints.finding import find_hints

        readable, languages = text[: readable_length(limit)], (task.source_lang, task.target_lang)
        spans = route.job.terms(*languages).find(readable)
        terms = [Hint(span.start, span.end, span.text, certain=True) for span in spans]
        hints = find_hints(
            readable, *languages, terms, words=task.kind == "mt", figures=task.hints_figures
        )
        return encode_with_hints(text, hints, self._encode, task.hint_marks, limit)

    def _is_unreadable(self, ids: list[int]) -> bool:
        return ids.count(self._unknown) > HIGH_UNKNOWN_RATE * len(ids)

    def _in_own_script(self, text: str, task: TaskConfig) -> str:
        """A model that says only "zh" may have learned either script, and its tokens tell which."""
        if (converted := to_script_of(task.source_lang, text)) == text:
            return text

        def cost(each: str) -> tuple[int, int]:
            ids = self._encode(each[:_SAMPLE_TOKENS], 4 * _SAMPLE_TOKENS)
            return ids.count(self._unknown), len(ids)

        return min(converted, text, key=cost)


def truncate(encode: Encode, text: str, limit: int, noun: str) -> tuple[list[int], Warnings]:
    if len(ids := encode(text, limit)) <= limit:
        return ids, ()
    what = f"truncated to the model's {limit} tokens"
    counted = f"{{count}} of {{total}} {noun}s were {what}"
    return ids[:limit], (TextWarning("truncated", f"the {noun} was {what}", counted),)


def resolve_search(options: SearchOptions, own: SearchOptions, count: int) -> SearchOptions:
    """The user's options over the model's own, with a beam wide enough for `count` hypotheses."""
    search = options.over(own).over(DEFAULT_SEARCH)
    return replace(search, beam=max(search.beam or 1, count))


def translation_limit(source_length: int, search: SearchOptions) -> int:
    """A translation far longer than its source is a loop, as OPUS-MT falls into on headlines."""
    assert search.max_length is not None
    return min(search.max_length, max(4 * source_length + 32, search.min_length or 0))


def batch_by_length(
    sources: Sequence[list[int]], size: int | None, usual: int, workers: int = 1
) -> Iterator[list[int]]:
    """Places of inputs, with like lengths together: `size` of them, or at most `usual`."""
    order = sorted(range(len(sources)), key=lambda place: -len(sources[place]))
    start = 0
    while start < len(order):
        longest = max(len(sources[order[start]]), USUAL_SOURCE_TOKENS)
        room = max(1, usual * USUAL_SOURCE_TOKENS // longest)
        # Rounds of equal batches, so that no worker idles through the last.
        left = len(order) - start
        if size is None and left <= workers * room:
            last = _with_equal_tokens(order[start:], sources, workers)
            if max(map(len, last)) <= room:
                yield from last
                return
        even = math.ceil(left / (workers * math.ceil(left / (workers * room))))
        for _ in range(workers):
            if batch := order[start : start + (size or even)]:
                yield batch
            start += len(batch)


def _with_equal_tokens(
    places: Sequence[int], sources: Sequence[list[int]], count: int
) -> list[list[int]]:
    """Cut the places into batches of equal work. A few texts differ too much to go by number."""
    total, before = sum(len(sources[place]) + 1 for place in places), 0
    batches: list[list[int]] = [[] for _ in range(count)]
    for place in places:
        tokens = len(sources[place]) + 1
        batches[(2 * before + tokens) * count // (2 * total)].append(place)  # by its middle
        before += tokens
    return [batch for batch in batches if batch]
