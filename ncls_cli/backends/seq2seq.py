"""The generator for models that run on our own engines and beam search."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

import numpy as np

from ncls_cli.backends.generator import Finished, Hypothesis, distinct
from ncls_cli.backends.local import (
    OUTPUT_CUT,
    LocalGenerator,
    batch_by_length,
    resolve_search,
    translation_limit,
    truncate,
)
from ncls_cli.backends.routing import Capability, Route
from ncls_cli.engines.interface import Engine
from ncls_cli.errors import NclsError
from ncls_cli.model.config import ModelConfig, TaskConfig
from ncls_cli.search.beam import Ended, beam_search, score_outputs
from ncls_cli.search.options import MAX_LENGTH, SearchOptions
from ncls_cli.text.vocabulary import UNK, Tokenizer, Vocabulary
from ncls_cli.warnings import Warnings

T = TypeVar("T")


class EngineGenerator(LocalGenerator):
    def __init__(
        self,
        config: ModelConfig,
        vocabularies: Mapping[str, Tokenizer],
        capabilities: Sequence[Capability],
        task_for: Callable[[Route], TaskConfig],
        engine_for: Callable[[int], Engine],  # a search with a beam so wide
        batch_size: int | None = None,
    ) -> None:
        encode = vocabularies[config.source_vocabulary].encode
        super().__init__(capabilities, task_for, encode, UNK, batch_size)
        self._config, self._vocabularies = config, vocabularies
        self._engine_for = engine_for
        self._words = cache(self._find_words)

    def generate(
        self, texts: Sequence[str], route: Route, options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        task = self.task(route)
        sources, losses = self._read(texts, route)
        search = resolve_search(options, task.search, count)
        if positions := self._config.network.learned_positions:
            room = min(positions - len(task.start), search.max_length or positions)
            search = SearchOptions(max_length=room).over(search)
        assert search.beam and search.max_length
        limits = [search.max_length] * len(sources)
        if task.kind == "mt" and options.max_length is None:
            limits = [translation_limit(len(source), search) for source in sources]
        engine = self._engine_for(search.beam)

        def run(places: Sequence[int]) -> list[list[Ended]]:
            batch = [sources[place] for place in places]
            return self._search(engine, task, search, batch, [limits[place] for place in places])

        size = engine.batch_size(search.beam, search.max_length)
        for found in self._in_batches(engine, run, sources, size):
            yield {
                place: distinct(self._as_hypotheses(task, ended, losses[place]), count)
                for place, ended in found.items()
            }

    def log_probabilities(
        self, texts: Sequence[str], outputs: Sequence[str], route: Route
    ) -> list[Hypothesis]:
        task, engine = self.task(route), self._engine_for(1)
        sources, losses = self._read(texts, route)
        encode = cache(self._vocabularies[task.vocabulary].encode)
        limit = (self._config.network.learned_positions or MAX_LENGTH) - len(task.start)
        read = [truncate(encode, output, limit, "scored text") for output in outputs]
        targets = [ids for ids, _ in read]

        def run(places: Sequence[int]) -> list[float]:
            decoding = engine.start([sources[place] for place in places], task.decoder)
            return score_outputs(decoding, task.start, [targets[place] for place in places])

        size = engine.batch_size(1, max(map(len, targets), default=1))
        totals: dict[int, float] = {}
        for found in self._in_batches(engine, run, targets, size):
            totals |= found
        return [
            Hypothesis(output, totals[place], warnings=losses[place] + read[place][1])
            for place, output in enumerate(outputs)
        ]

    def _in_batches(
        self,
        engine: Engine,
        run: Callable[[Sequence[int]], list[T]],
        sequences: Sequence[list[int]],
        usual_size: int,
    ) -> Iterator[dict[int, T]]:
        """What `run` gives for each batch of the sequences' places, by place."""
        plan = list(batch_by_length(sequences, self._batch_size, usual_size, engine.workers.count))
        with closing(engine.workers.map(partial(engine.fit_in_memory, run), plan)) as results:
            for places, found in zip(plan, results, strict=True):
                yield dict(zip(places, found, strict=True))

    def _search(
        self,
        engine: Engine,
        task: TaskConfig,
        search: SearchOptions,
        sources: Sequence[list[int]],
        limits: Sequence[int],
    ) -> list[list[Ended]]:
        rows = self._config.network.decoders[task.decoder]
        prefixes = range(rows - len(self._config.prefix_tokens), rows)
        rules = replace(task.rules, banned=[*task.rules.banned, *prefixes])
        words = self._words(task.vocabulary, rows) if search.no_repeat_ngram else None
        decoding = engine.start(sources, task.decoder)
        found = beam_search(decoding, task.start, limits, search, rules, words)
        if not all(found):
            raise NclsError("the model's scores are not finite: its weights are damaged")
        return found

    def _find_words(self, name: str, rows: int) -> np.ndarray | None:
        """A mask of the tokens that are words. A copier's bonus tempts it to write one twice."""
        vocabulary = self._vocabularies[name]
        if not (self._config.network.copy and isinstance(vocabulary, Vocabulary)):
            return None
        mask = np.zeros(rows, bool)
        mask[vocabulary.word_ids()] = True
        return mask

    def _as_hypotheses(
        self, task: TaskConfig, found: list[Ended], lost: Warnings
    ) -> Iterator[Hypothesis]:
        tokenizer = self._vocabularies[task.vocabulary]
        for each in found:
            features = {"log_probability": each.log_probability, "length": len(each.tokens)}
            warnings = (*lost, OUTPUT_CUT) if each.cut else lost
            text = tokenizer.decode(each.tokens)
            yield Hypothesis(text, each.score, features, each.cost, warnings)
