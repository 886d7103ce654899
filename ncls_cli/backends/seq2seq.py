"""The generator for models that run on our own engines and beam search."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, TypeVar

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
from ncls_cli.backends.token_rules import TokenRules
from ncls_cli.constraints.faults import Standard
from ncls_cli.constraints.phrases import Speller
from ncls_cli.constraints.second_search import SecondSearch, is_worth_a_name
from ncls_cli.engines.interface import Engine
from ncls_cli.errors import NclsError
from ncls_cli.model.config import ModelConfig, TaskConfig
from ncls_cli.search.allowance import WithAllowances, total_penalty
from ncls_cli.search.beam import Ended, beam_search, score_outputs
from ncls_cli.search.decoding import Decoding
from ncls_cli.search.options import MAX_LENGTH, SearchOptions
from ncls_cli.search.repetition import loops
from ncls_cli.text.languages import base_language
from ncls_cli.text.vocabulary import UNK, Tokenizer
from ncls_cli.warnings import TextWarning, Warnings

T = TypeVar("T")

_LOOP_NGRAM = 3
_FORCED = {
    "number": "{count} of {total} outputs have a figure that the model had to be made to write",
    "name": "{count} of {total} outputs have a name that the model had to be made to write",
}
_LOST_NAME = "{count} of {total} outputs lack a name of their source"


class _Input(NamedTuple):
    source: list[int]
    limit: int  # of the output's length
    standard: Standard | None


class EngineGenerator(LocalGenerator):
    constrained = True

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
        self._tokens = TokenRules(config, vocabularies)
        self._speller = cache(lambda name, language: Speller(vocabularies[name], language))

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

        inputs = [
            _Input(source, limit, self._standard(text, route))
            for text, source, limit in zip(texts, sources, limits, strict=True)
        ]
        breaks_loops = route.job.keeps_facts and options.no_repeat_ngram is None

        def run(places: Sequence[int]) -> list[list[tuple[str, Ended]]]:
            batch = [inputs[place] for place in places]
            found = self._search(engine, task, search, batch)
            if breaks_loops:
                self._search_loops_again(engine, task, search, batch, found)
            self._search_faults_again(engine, task, search, batch, found, count)
            if self._config.network.copy:
                return list(map(_without_stutters, batch, found))
            return found

        size = engine.batch_size(search.beam, search.max_length)
        for found in self._in_batches(engine, run, sources, size):
            yield {
                place: distinct(
                    (_as_hypothesis(*each, losses[place], inputs[place].standard) for each in own),
                    count,
                )
                for place, own in found.items()
            }

    def would_keep(self, text: str, output: str, route: Route) -> bool:
        standard = self._standard(text, route)
        return standard is None or not any(standard.shortfall(output))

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
        self, engine: Engine, task: TaskConfig, search: SearchOptions, batch: Sequence[_Input]
    ) -> list[list[tuple[str, Ended]]]:
        """Each input's hypotheses, with their texts."""
        decoding, allowed = self._start(engine, task, search, batch)
        limits = [each.limit for each in batch]
        rules, words = self._tokens.rules(task, batch[0].standard), self._tokens.words(task, search)
        found = beam_search(decoding, task.start, limits, search, rules, words)
        if not all(found):
            raise NclsError("the model's scores are not finite: its weights are damaged")
        decode = self._vocabularies[task.vocabulary].decode
        return _without_penalties([[(decode(e.tokens), e) for e in own] for own in found], allowed)

    def _start(
        self, engine: Engine, task: TaskConfig, search: SearchOptions, batch: Sequence[_Input]
    ) -> tuple[Decoding, np.ndarray | None]:
        sources = [each.source for each in batch]
        decoding = engine.start(sources, task.decoder)
        allowed = self._tokens.allowances(engine, task, search, sources)
        return decoding if allowed is None else WithAllowances(decoding, allowed), allowed

    def _search_loops_again(
        self,
        engine: Engine,
        task: TaskConfig,
        search: SearchOptions,
        batch: Sequence[_Input],
        found: list[list[tuple[str, Ended]]],
    ) -> None:
        """Replace the outputs that repeated themselves until the length limit."""
        bests = [own[0][1] for own in found]
        places = [p for p, best in enumerate(bests) if best.cut and loops(best.tokens, _LOOP_NGRAM)]
        if places:
            blocking = replace(search, no_repeat_ngram=_LOOP_NGRAM)
            again = self._search(engine, task, blocking, [batch[place] for place in places])
            for place, own in zip(places, again, strict=True):
                found[place] = own

    def _search_faults_again(
        self,
        engine: Engine,
        task: TaskConfig,
        search: SearchOptions,
        batch: Sequence[_Input],
        found: list[list[tuple[str, Ended]]],
        count: int,
    ) -> None:
        """Put first a hypothesis that keeps the facts, under constraints if the beam had none."""
        faulty = {}
        for place, each in enumerate(batch):
            if each.standard:
                found[place], shortfall = each.standard.faultless_first(found[place])
                if any(shortfall):
                    faulty[place] = each.standard
        if not faulty:
            return
        speller = self._speller(task.vocabulary, base_language(task.target_lang))
        rules, words = self._tokens.rules(task, batch[0].standard), self._tokens.words(task, search)
        second = SecondSearch(speller, task.start, search, rules, words)
        decoding, allowed = self._start(engine, task, search, [batch[place] for place in faulty])
        limits = [batch[place].limit for place in faulty]
        firsts = [found[place][0] for place in faulty]
        again = _without_penalties(
            second.run(decoding, list(faulty.values()), limits, firsts, count), allowed
        )
        for (place, standard), own in zip(faulty.items(), again, strict=True):
            before, ended = found[place][0]
            if not standard.faults(before):  # it lacks only a name
                own = [(t, e) for t, e in own if is_worth_a_name(ended, e)]
            marked = [(t, replace(e, forced=standard.forced(before, t))) for t, e in own]
            # Where a fault is beyond constraints, the first translation reads better.
            first, _ = standard.faultless_first([found[place][0], *marked])
            if first[0] is not found[place][0]:
                found[place] = [each for each in first if each is not found[place][0]]

    def _standard(self, text: str, route: Route) -> Standard | None:
        """A pretrained summarizer is left to write as it does under transformers."""
        task = self.task(route)
        if not route.job.keeps_facts or (self.is_pretrained and not route.translates):
            return None
        languages = task.source_lang, task.target_lang
        terms = tuple(route.job.terms(*languages).find(text)) if route.translates else ()
        source, target = map(base_language, languages)
        return Standard(text, source, target, route.translates, terms, bool(task.hint_marks))


def _without_penalties(
    found: list[list[tuple[str, Ended]]], allowed: np.ndarray | None
) -> list[list[tuple[str, Ended]]]:
    """They stay in the scores, but a log probability is the model's own."""
    if allowed is None:
        return found

    def restored(ended: Ended, row: np.ndarray) -> Ended:
        penalty = total_penalty(ended.tokens, row)
        return replace(ended, log_probability=ended.log_probability + penalty)

    return [
        [(text, restored(ended, row)) for text, ended in own]
        for own, row in zip(found, allowed, strict=True)
    ]


def _without_stutters(given: _Input, found: list[tuple[str, Ended]]) -> list[tuple[str, Ended]]:
    if given.standard is None:
        return found
    return [(given.standard.tidied(text), ended) for text, ended in found]


def _as_hypothesis(
    text: str, ended: Ended, lost: Warnings, standard: Standard | None
) -> Hypothesis:
    features = {"log_probability": ended.log_probability, "length": len(ended.tokens)}
    warnings = (*lost, OUTPUT_CUT) if ended.cut else lost
    if ended.forced:
        kind, phrase = ended.forced
        detail = f'the model had to be made to write "{phrase}", so it may be out of place'
        span = phrase if phrase in text else None
        warnings = (*warnings, TextWarning(kind, detail, _FORCED[kind], span))
    for name in standard.lost_names(text) if standard else ():
        detail = f'the translation lacks the name "{name.characters}" ({name.spelling})'
        warnings = (*warnings, TextWarning("name", detail, _LOST_NAME, expected=name.characters))
    return Hypothesis(text, ended.score, features, ended.cost, warnings)
