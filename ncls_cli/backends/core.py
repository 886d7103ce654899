"""The generator for models that run on our Transformer and beam search."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

import torch

from ncls_cli.backends.generator import Finished, Hypothesis, distinct
from ncls_cli.backends.local import (
    OUTPUT_CUT,
    LocalGenerator,
    batch_by_length,
    settle,
    translation_limit,
    truncate,
)
from ncls_cli.backends.settings import Job
from ncls_cli.backends.tasks import Chooser
from ncls_cli.errors import NclsError
from ncls_cli.engines.compiled.network import compile_network
from ncls_cli.model.config import TaskConfig
from ncls_cli.engines.memory import free_bytes, bisect_on_oom, usual_batch
from ncls_cli.search.options import MAX_LENGTH, SearchOptions
from ncls_cli.model.storage import Model
from ncls_cli.model.transformer import pad
from ncls_cli.engines.workers import Workers
from ncls_cli.search.beam import Ended, beam_search
from ncls_cli.text.vocabulary import EOS, PAD, UNK, Vocabulary
from ncls_cli.warnings import Warnings

_WIDEST_COMPILED_BEAM = 128  # the kernels' shortlists grow with the square of the beam
_SCORED_AT_ONCE = 256  # positions, each with a score for the whole vocabulary


def _words_by_decoder(model: Model) -> dict[str, torch.Tensor]:
    """Masks of the tokens that are words. A copier's bonus tempts it to write one twice."""
    masks = {}
    for task in model.config.tasks.values():
        vocabulary = model.vocabularies[task.vocabulary]
        if isinstance(vocabulary, Vocabulary) and task.decoder not in masks:
            mask = torch.zeros(model.config.network.decoders[task.decoder], dtype=torch.bool)
            mask[vocabulary.word_ids()] = True
            masks[task.decoder] = mask.to(model.network.device)
    return masks


class CoreGenerator(LocalGenerator):
    def __init__(
        self, model: Model, choose: Chooser, batch_size: int | None = None, workers: int = 1
    ) -> None:
        super().__init__(
            choose, model.vocabularies[model.config.source_vocabulary].encode, UNK, batch_size
        )
        self._model = model
        self._compiled = compile_network(model.network)
        self._words = _words_by_decoder(model) if model.config.network.copy else {}
        self._workers = Workers(workers)

    def generate(
        self, texts: Sequence[str], job: Job, options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        task, workers = self.task(job), self._workers
        sources, losses = self._read(texts, job)
        search = settle(options, task.search, count)
        bounded = task.kind == "mt" and options.max_length is None
        plan = list(
            batch_by_length(sources, self._batch_size, self._usual_batch(search), workers.count)
        )
        batches = [[sources[place] for place in places] for places in plan]
        work = partial(bisect_on_oom, partial(self._search, task, search, bounded))
        with closing(workers.map(work, batches)) as run:
            for places, found in zip(plan, run, strict=True):
                yield {
                    place: distinct(self._spell(task, each, losses[place]), count)
                    for place, each in zip(places, found, strict=True)
                }

    def log_probabilities(
        self, texts: Sequence[str], outputs: Sequence[str], job: Job
    ) -> list[Hypothesis]:
        task, workers = self.task(job), self._workers
        sources, losses = self._read(texts, job)
        encode = cache(self._model.vocabularies[task.vocabulary].encode)
        limit = (self._model.config.network.learned_positions or MAX_LENGTH) - len(task.start)
        read = [truncate(encode, output, limit, "scored text") for output in outputs]
        targets = [[*ids, EOS] for ids, _ in read]
        usual = self._usual_batch(
            SearchOptions(beam=4, max_length=max(map(len, targets), default=1))
        )
        plan = list(batch_by_length(targets, self._batch_size, usual, workers.count))
        batches = [[(sources[place], targets[place]) for place in places] for places in plan]
        totals: dict[int, float] = {}
        work = partial(bisect_on_oom, partial(self._force, task))
        with closing(workers.map(work, batches)) as run:
            for places, found in zip(plan, run, strict=True):
                totals.update(zip(places, found, strict=True))
        return [
            Hypothesis(output, totals[place], warnings=losses[place] + read[place][1])
            for place, output in enumerate(outputs)
        ]

    def _usual_batch(self, search: SearchOptions) -> int:
        network, (beam, length) = self._model.network, (search.beam, search.max_length)
        return usual_batch(network.config, beam or 1, length or 1, free_bytes(network.device))

    @torch.inference_mode()
    def _search(
        self, task: TaskConfig, search: SearchOptions, bounded: bool, sources: Sequence[list[int]]
    ) -> list[list[Ended]]:
        network, config = self._model.network, self._model.config
        if positions := config.network.learned_positions:
            room = min(positions - len(task.start), search.max_length or positions)
            search = SearchOptions(max_length=room).over(search)
        limits = [translation_limit(len(source), search) for source in sources] if bounded else None
        rows = config.network.decoders[task.decoder]
        prefixes = range(rows - len(config.prefix_tokens), rows)
        rules = replace(task.rules, banned=[*task.rules.banned, *prefixes])
        words = self._words.get(task.decoder) if search.no_repeat_ngram else None
        narrow = (search.beam or 1) <= _WIDEST_COMPILED_BEAM
        searched = self._compiled if self._compiled and narrow else network
        encoded = searched.encode(pad(sources).to(network.device))
        decoder = searched.decoder(task.decoder)
        found = beam_search(decoder, encoded, task.start, search, rules, limits, words)
        if not all(found):
            raise NclsError("the model's scores are not finite: its weights are damaged")
        return found

    @torch.inference_mode()
    def _force(self, task: TaskConfig, pairs: Sequence[tuple[list[int], list[int]]]) -> list[float]:
        network, given = self._model.network, len(task.start)
        decoder = network.decoder(task.decoder)
        encoded = network.encode(pad([source for source, _ in pairs]).to(network.device))
        tokens = pad([[*task.start, *target] for _, target in pairs]).to(network.device)
        states, labels = decoder(tokens[:, :-1], encoded)[:, given - 1 :], tokens[:, given:]
        source = decoder.head.read(encoded.tokens, encoded.states)
        pieces = (each.split(max(1, _SCORED_AT_ONCE // len(pairs)), 1) for each in (states, labels))
        scores = [
            decoder.head.log_probs(some, source).gather(2, their[:, :, None])
            for some, their in zip(*pieces, strict=True)
        ]
        return torch.cat(scores, dim=1)[:, :, 0].masked_fill(labels == PAD, 0).sum(dim=1).tolist()

    def _spell(self, task: TaskConfig, found: list[Ended], lost: Warnings) -> Iterator[Hypothesis]:
        tokenizer = self._model.vocabularies[task.vocabulary]
        for each in found:
            features = {"log_probability": each.log_probability, "length": len(each.tokens)}
            warnings = lost + (OUTPUT_CUT,) * each.cut
            yield Hypothesis(
                tokenizer.decode(each.tokens), each.score, features, each.cost, warnings
            )
