"""The generator for models that run on our Transformer and beam search."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import torch

from ncls_cli.backends.batching import Losses, plan_batches, settle, translation_limit
from ncls_cli.backends.generator import Finished, Hypothesis, distinct
from ncls_cli.backends.tasks import TaskChooser
from ncls_cli.errors import NclsError
from ncls_cli.model.config import TaskConfig
from ncls_cli.model.folder import Model
from ncls_cli.model.transformer import pad
from ncls_cli.model.workers import Workers
from ncls_cli.search.beam import Ended, beam_search
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.vocabulary import UNK

_CPU_BEAMS, _GPU_BEAMS = 128, 2048  # in a usual batch of a model of the usual width
_USUAL_WIDTH = 512


class CoreGenerator:
    def __init__(
        self, model: Model, chooser: TaskChooser, batch_size: int | None = None, workers: int = 1
    ) -> None:
        self._model = model
        self._chooser = chooser
        self._batch_size = batch_size
        self._workers = Workers(workers)
        self._losses = Losses()

    def generate(
        self, texts: Sequence[str], options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        config = self._model.config
        tokenizer = self._model.vocabularies[config.source_vocabulary]
        sources: dict[str, dict[int, list[int]]] = defaultdict(dict)  # by task, then by place
        for place, text in enumerate(texts):
            name, readable = self._chooser.choose(text)
            task = config.tasks[name]
            if not readable:
                self._losses.wrong_language(task.source_lang)
            limit = task.max_source_length
            ids = self._losses.fit(tokenizer.encode(text, limit), limit, UNK)
            sources[name][place] = [*task.source_start, *ids, *task.source_end]
        for name, by_place in sources.items():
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

    def report_losses(self) -> None:
        self._losses.report()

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

    def _spell(self, task: TaskConfig, found: list[Ended]) -> Iterator[Hypothesis]:
        tokenizer = self._model.vocabularies[task.vocabulary]
        for each in found:
            features = {"log_probability": each.log_probability, "length": len(each.tokens)}
            yield Hypothesis(tokenizer.decode(each.tokens), each.score, features)
