"""The generator for models that run on our Transformer and beam search."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from ncls_cli.backends.generator import Hypothesis
from ncls_cli.backends.tasks import TaskChooser
from ncls_cli.errors import NclsError
from ncls_cli.model.config import TaskConfig
from ncls_cli.model.folder import Model
from ncls_cli.model.transformer import pad
from ncls_cli.search.beam import Finished, beam_search
from ncls_cli.search.options import DEFAULT_SEARCH, SearchOptions
from ncls_cli.text.vocabulary import BOS, EOS, HIGH_UNKNOWN_RATE, PAD, UNK, Tokenizer

log = logging.getLogger(__name__)

_NOTHING = Hypothesis("", 0.0, {"log_probability": 0.0, "length": 0})


class CoreGenerator:
    def __init__(self, model: Model, chooser: TaskChooser, batch_size: int | None = None) -> None:
        self._model = model
        self._chooser = chooser
        self._batch_size = batch_size
        self._counts: Counter[str] = Counter()

    def generate(
        self, texts: Sequence[str], options: SearchOptions, count: int = 1
    ) -> list[list[Hypothesis]]:
        config = self._model.config
        tokenizer = self._model.vocabularies[config.source_vocabulary]
        sources: dict[str, dict[int, list[int]]] = defaultdict(dict)  # by task, then by place
        self._counts["texts"] += len(texts)
        for place, text in enumerate(texts):
            if text.strip():
                name, readable = self._chooser.choose(text)
                limit = config.tasks[name].max_source_length
                ids = tokenizer.encode(text, limit)
                sources[name][place] = [*ids[:limit], EOS]
                self._counts.update(
                    unreadable=int(not readable),
                    truncated=int(len(ids) > limit),
                    tokens=len(ids),
                    unknown=ids.count(UNK),
                )
        results = [[_NOTHING] for _ in texts]
        for name, by_place in sources.items():
            task = config.tasks[name]
            search = options.over(task.search).over(DEFAULT_SEARCH)
            search = replace(search, beam=max(search.beam or 1, count))
            target = self._model.vocabularies[task.vocabulary]
            for places in self._batches(by_place, search):
                found = self._search(task, [by_place[place] for place in places], search)
                for place, hypotheses in zip(places, found, strict=True):
                    self._counts["cut"] += hypotheses[0].cut
                    results[place] = _as_texts(hypotheses, target, count)
        return results

    def report_losses(self) -> None:
        counts, tasks = self._counts, self._chooser.candidates.values()
        languages = " or ".join(sorted({task.source_lang for task in tasks}))
        limits = " or ".join(sorted({str(task.max_source_length) for task in tasks}))
        for key, what in (
            ("unreadable", f"inputs do not look like {languages}, which this task reads"),
            ("truncated", f"inputs were truncated to the model's {limits} tokens"),
            ("cut", "outputs were cut at the length limit; --max-length raises it"),
        ):
            if counts[key]:
                log.warning("%d of %d %s", counts[key], counts["texts"], what)
        if counts["unknown"] > HIGH_UNKNOWN_RATE * counts["tokens"]:
            rate = 100 * counts["unknown"] / counts["tokens"]
            log.warning("%.1f%% of input tokens are unknown to the model", rate)

    def _batches(self, sources: dict[int, list[int]], search: SearchOptions) -> Iterator[list[int]]:
        """Places of inputs, with like lengths together. A wider beam makes a smaller batch."""
        hypotheses = 1024 if self._model.network.device.type == "cuda" else 256
        size = self._batch_size or max(1, hypotheses // max(search.beam or 1, 2))
        order = sorted(sources, key=lambda place: -len(sources[place]))
        return (order[start : start + size] for start in range(0, len(order), size))

    @torch.no_grad()
    def _search(
        self, task: TaskConfig, sources: list[list[int]], search: SearchOptions
    ) -> list[list[Finished]]:
        network = self._model.network
        size = len(self._model.vocabularies[task.vocabulary])
        banned = [PAD, UNK, BOS, *range(size, network.config.decoders[task.decoder])]
        encoded = network.encoder(pad(sources).to(network.device))
        found = beam_search(network.decoder(task.decoder), encoded, task.start, search, banned)
        if not all(found):
            raise NclsError("the model's scores are not finite: its weights are damaged")
        return found


def _as_texts(hypotheses: list[Finished], tokenizer: Tokenizer, count: int) -> list[Hypothesis]:
    distinct: dict[str, Hypothesis] = {}  # different tokens can spell the same text
    for found in hypotheses:
        text = tokenizer.decode(found.tokens)
        features = {"log_probability": found.log_probability, "length": len(found.tokens)}
        distinct.setdefault(text, Hypothesis(text, found.score, features))
        if len(distinct) == count:
            break
    return list(distinct.values())
