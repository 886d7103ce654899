"""The generator for models that run on our Transformer and beam search."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from ncls_cli.backends.batching import Losses, plan_batches, settle, translation_limit
from ncls_cli.backends.generator import Finished, Hypothesis, distinct
from ncls_cli.backends.tasks import TaskChooser
from ncls_cli.errors import NclsError
from ncls_cli.model.config import TaskConfig
from ncls_cli.model.folder import Model
from ncls_cli.model.transformer import pad
from ncls_cli.search.beam import Ended, beam_search
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.vocabulary import UNK


class CoreGenerator:
    def __init__(self, model: Model, chooser: TaskChooser, batch_size: int | None = None) -> None:
        self._model = model
        self._chooser = chooser
        self._batch_size = batch_size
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
        on_gpu = self._model.network.device.type == "cuda"
        for name, by_place in sources.items():
            task = config.tasks[name]
            search = settle(options, task.search, count)
            bounded = task.kind == "mt" and options.max_length is None
            for places in plan_batches(by_place, self._batch_size, search.beam, on_gpu):
                batch = [by_place[place] for place in places]
                yield dict(
                    zip(places, self._search(task, batch, search, bounded, count), strict=True)
                )

    def report_losses(self) -> None:
        self._losses.report()

    @torch.no_grad()
    def _search(
        self,
        task: TaskConfig,
        sources: list[list[int]],
        search: SearchOptions,
        bounded: bool,
        count: int,
    ) -> list[list[Hypothesis]]:
        network, config = self._model.network, self._model.config
        if positions := config.network.learned_positions:
            room = min(positions - len(task.start), search.max_length or positions)
            search = SearchOptions(max_length=room).over(search)
        limits = [translation_limit(len(source), search) for source in sources] if bounded else None
        rows = config.network.decoders[task.decoder]
        prefixes = range(rows - len(config.prefix_tokens), rows)
        rules = replace(task.rules, banned=[*task.rules.banned, *prefixes])
        encoded = network.encoder(pad(sources).to(network.device))
        found = beam_search(
            network.decoder(task.decoder), encoded, task.start, search, rules, limits
        )
        if not all(found):
            raise NclsError("the model's scores are not finite: its weights are damaged")
        self._losses.cut(sum(each[0].cut for each in found))
        tokenizer = self._model.vocabularies[task.vocabulary]

        def spelled(finished: Ended) -> Hypothesis:
            features = {"log_probability": finished.log_probability, "length": len(finished.tokens)}
            return Hypothesis(tokenizer.decode(finished.tokens), finished.score, features)

        return [distinct(map(spelled, each), count) for each in found]
