"""The generator for models that run on our Transformer and beam search."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

import torch

from ncls_cli.backends.batching import Losses, plan_batches, settle, translation_limit
from ncls_cli.backends.generator import Finished, Hypothesis, distinct
from ncls_cli.backends.tasks import TaskChooser
from ncls_cli.errors import NclsError
from ncls_cli.model.config import TaskConfig
from ncls_cli.model.folder import Model
from ncls_cli.model.search_options import MAX_LENGTH, SearchOptions
from ncls_cli.model.transformer import pad
from ncls_cli.model.workers import Workers
from ncls_cli.search.beam import Ended, beam_search
from ncls_cli.text.vocabulary import EOS, PAD, UNK

_CPU_BEAMS, _GPU_BEAMS = 128, 2048  # in a usual batch of a model of the usual width
_USUAL_WIDTH = 512
_SCORED_AT_ONCE = 256  # positions, each with a score for the whole vocabulary


class CoreGenerator:
    def __init__(
        self, model: Model, chooser: TaskChooser, batch_size: int | None = None, workers: int = 1
    ) -> None:
        self._model = model
        self._tokenizer = model.vocabularies[model.config.source_vocabulary]
        self._chooser = chooser
        self._batch_size = batch_size
        self._workers = Workers(workers)
        self._losses = Losses()

    def generate(
        self, texts: Sequence[str], options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        config = self._model.config
        for name, by_place in self._sources(texts).items():
            task = config.tasks[name]
            search = settle(options, task.search, count)
            bounded = task.kind == "mt" and options.max_length is None
            usual, workers = self._usual_batch(search), self._workers
            plan = list(plan_batches(by_place, self._batch_size, usual, workers.count))
            batches = [[by_place[place] for place in places] for places in plan]
            with closing(workers.map(partial(self._search, task, search, bounded), batches)) as run:
                for places, found in zip(plan, run, strict=True):
                    self._losses.cut(sum(each[0].cut for each in found))
                    spelled = (distinct(self._spell(task, each), count) for each in found)
                    yield dict(zip(places, spelled, strict=True))

    def log_probabilities(self, texts: Sequence[str], outputs: Sequence[str]) -> list[float]:
        found: dict[int, float] = {}
        for name, sources in self._sources(texts).items():
            task = self._model.config.tasks[name]
            encode = cache(self._model.vocabularies[task.vocabulary].encode)
            limit = (self._model.config.network.learned_positions or MAX_LENGTH) - len(task.start)
            targets = {
                place: [*self._losses.fit_scored(encode(outputs[place], limit), limit), EOS]
                for place in sources
            }
            usual = self._usual_batch(SearchOptions(beam=4))
            plan = list(plan_batches(targets, self._batch_size, usual, self._workers.count))
            batches = [[(sources[place], targets[place]) for place in places] for places in plan]
            with closing(self._workers.map(partial(self._force, task), batches)) as run:
                for places, totals in zip(plan, run, strict=True):
                    found.update(zip(places, totals, strict=True))
        return [found[place] for place in range(len(texts))]

    def fits(self, text: str) -> bool:
        limit = self._model.config.tasks[self._chooser.choose(text)[0]].max_source_length
        return len(self._tokenizer.encode(text, limit)) <= limit

    def report_losses(self) -> None:
        self._losses.report()

    def _sources(self, texts: Sequence[str]) -> dict[str, dict[int, list[int]]]:
        """The encoder's inputs, by task and then by place."""
        sources: dict[str, dict[int, list[int]]] = defaultdict(dict)
        for place, text in enumerate(texts):
            name, readable = self._chooser.choose(text)
            task = self._model.config.tasks[name]
            if not readable:
                self._losses.wrong_language(task.source_lang)
            limit = task.max_source_length
            ids = self._losses.fit(self._tokenizer.encode(text, limit), limit, UNK)
            sources[name][place] = [*task.source_start, *ids, *task.source_end]
        return sources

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

    def _spell(self, task: TaskConfig, found: list[Ended]) -> Iterator[Hypothesis]:
        tokenizer = self._model.vocabularies[task.vocabulary]
        for each in found:
            features = {"log_probability": each.log_probability, "length": len(each.tokens)}
            yield Hypothesis(tokenizer.decode(each.tokens), each.score, features, each.cost)
