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
from ncls_cli.model.config import TaskConfig
from ncls_cli.model.search_options import MAX_LENGTH, SearchOptions
from ncls_cli.model.storage import Model
from ncls_cli.model.transformer import pad
from ncls_cli.model.workers import Workers
from ncls_cli.search.beam import Ended, beam_search
from ncls_cli.text.vocabulary import EOS, PAD, UNK
from ncls_cli.warnings import Warnings

_CPU_BEAMS, _GPU_BEAMS = 128, 2048  # in a usual batch of a model of the usual width
_USUAL_WIDTH = 512
_SCORED_AT_ONCE = 256  # positions, each with a score for the whole vocabulary


class CoreGenerator(LocalGenerator):
    def __init__(
        self, model: Model, choose: Chooser, batch_size: int | None = None, workers: int = 1
    ) -> None:
        super().__init__(
            choose, model.vocabularies[model.config.source_vocabulary].encode, UNK, batch_size
        )
        self._model = model
        self._workers = Workers(workers)

    def generate(
        self, texts: Sequence[str], job: Job, options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        task, workers = self.task(job), self._workers
        sources, losses = self._read(texts, task)
        search = settle(options, task.search, count)
        bounded = task.kind == "mt" and options.max_length is None
        plan = list(
            batch_by_length(sources, self._batch_size, self._usual_batch(search), workers.count)
        )
        batches = [[sources[place] for place in places] for places in plan]
        with closing(workers.map(partial(self._search, task, search, bounded), batches)) as run:
            for places, found in zip(plan, run, strict=True):
                yield {
                    place: distinct(self._spell(task, each, losses[place]), count)
                    for place, each in zip(places, found, strict=True)
                }

    def log_probabilities(
        self, texts: Sequence[str], outputs: Sequence[str], job: Job
    ) -> list[Hypothesis]:
        task, workers = self.task(job), self._workers
        sources, losses = self._read(texts, task)
        encode = cache(self._model.vocabularies[task.vocabulary].encode)
        limit = (self._model.config.network.learned_positions or MAX_LENGTH) - len(task.start)
        read = [truncate(encode, output, limit, "scored text") for output in outputs]
        targets = [[*ids, EOS] for ids, _ in read]
        usual = self._usual_batch(SearchOptions(beam=4))
        plan = list(batch_by_length(targets, self._batch_size, usual, workers.count))
        batches = [[(sources[place], targets[place]) for place in places] for places in plan]
        totals: dict[int, float] = {}
        with closing(workers.map(partial(self._force, task), batches)) as run:
            for places, found in zip(plan, run, strict=True):
                totals.update(zip(places, found, strict=True))
        return [
            Hypothesis(output, totals[place], warnings=losses[place] + read[place][1])
            for place, output in enumerate(outputs)
        ]

    def _usual_batch(self, search: SearchOptions) -> int:
        """A wider beam makes a smaller batch, and a narrow model a larger one."""
        network = self._model.network
        beams = _GPU_BEAMS if network.device.type == "cuda" else _CPU_BEAMS
        beams *= max(1, _USUAL_WIDTH // max(network.config.width, _USUAL_WIDTH // 2))
        return max(1, beams // max(search.beam or 1, 2))

    @torch.inference_mode()
    def _search(
        self, task: TaskConfig, search: SearchOptions, bounded: bool, sources: list[list[int]]
    ) -> list[list[Ended]]:
        network, config = self._model.network, self._model.config
        if positions := config.network.learned_positions:
            room = min(positions - len(task.start), search.max_length or positions)
            search = SearchOptions(max_length=room).over(search)
        limits = [translation_limit(len(source), search) for source in sources] if bounded else None
        rows = config.network.decoders[task.decoder]
        prefixes = range(rows - len(config.prefix_tokens), rows)
        rules = replace(task.rules, banned=[*task.rules.banned, *prefixes])
        encoded = network.encoder.in_pieces(pad(sources).to(network.device))
        found = beam_search(
            network.decoder(task.decoder), encoded, task.start, search, rules, limits
        )
        if not all(found):
            raise NclsError("the model's scores are not finite: its weights are damaged")
        return found

    @torch.inference_mode()
    def _force(self, task: TaskConfig, pairs: list[tuple[list[int], list[int]]]) -> list[float]:
        network, given = self._model.network, len(task.start)
        decoder = network.decoder(task.decoder)
        encoded = network.encoder.in_pieces(pad([source for source, _ in pairs]).to(network.device))
        tokens = pad([[*task.start, *target] for _, target in pairs]).to(network.device)
        states, labels = decoder(tokens[:, :-1], encoded)[:, given - 1 :], tokens[:, given:]
        source = decoder.head.read(encoded.tokens, encoded.states)
        pieces = (each.split(max(1, _SCORED_AT_ONCE // len(pairs)), 1) for each in (states, labels))
        scores = [
            decoder.head.log_probs(some, source, torch.float32).gather(2, their[:, :, None])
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
