"""Loss and ROUGE on held-out records, and BLEU for translations."""

from collections import Counter, defaultdict
from statistics import fmean

import torch

from ncls_cli.backends.generator import generate_all
from ncls_cli.backends.routing import find_route, trained_capabilities
from ncls_cli.backends.seq2seq import EngineGenerator
from ncls_cli.backends.settings import Job
from ncls_cli.engines.torch_engine import TorchEngine
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import Record
from ncls_cli.metrics.rouge import Rouge
from ncls_cli.metrics.translation import corpus_bleu
from ncls_cli.model.config import KINDS
from ncls_cli.model.hardware import autocast
from ncls_cli.model.storage import Model
from ncls_cli.records import Source
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.script import script_of
from ncls_cli.training.batches import Selection, cut_into_batches
from ncls_cli.training.compilation import uncompiled
from ncls_cli.training.corpus import Corpus
from ncls_cli.training.dataset import make_datasets
from ncls_cli.training.settings import Settings, Task
from ncls_cli.training.updates import task_losses

Samples = dict[str, list[tuple[str, str, str]]]  # by task: a source, its reference, the output

_GREEDY = SearchOptions(beam=1)
_SAMPLES = 5
_RECORDS_A_MINUTE, _FEWEST_RECORDS = 25, 50


def affordable_records(settings: Settings) -> int | None:
    """How many records of each task a timed run validates on, so that most of it is training."""
    return max(_FEWEST_RECORDS, int(_RECORDS_A_MINUTE * m)) if (m := settings.minutes) else None


class Validator:
    def __init__(
        self,
        model: Model,
        tasks: dict[str, Task],
        corpus: Corpus,
        settings: Settings,
        dtype: torch.dtype,
        most_records: int | None = None,
    ) -> None:
        self._model = model
        self._settings = settings
        self._dtype = dtype
        self._rouge = Rouge()
        self.samples: Samples = {}  # of the latest validation
        datasets = make_datasets(model.config, model.vocabularies, tasks, corpus, valid=True)
        self._datasets = [each.spread(most_records or len(each)) for each in datasets]
        decoded = min(settings.valid_size, most_records or settings.valid_size)
        self._pairs: dict[str, list[tuple[str, str]]] = {}
        for name, task in tasks.items():
            if task.valid:
                self._pairs[name] = corpus.pairs(task.valid, task, decoded)
                # A reference that ROUGE refuses should stop the run now, and not in an hour.
                try:
                    self._score(name, [""] * len(self._pairs[name]))
                except BadRecord as error:
                    raise NclsError(
                        f'{Source(task.valid).name}: in "{task.target_field}", {error}'
                    ) from None
        leading = min((tasks[name].kind for name in self._pairs), key=KINDS.index)
        self._judged = [name for name in self._pairs if tasks[name].kind == leading]

    @torch.no_grad()
    def validate(self) -> Record:
        """Each task's figures, and their means over the tasks that the model is chosen by."""
        network = self._model.network
        with autocast(network.device, self._dtype), uncompiled(self._settings.compile):
            by_task = {
                name: {"loss": loss, **self._score(name, self._decode(name))}
                for name, loss in self._losses().items()
            }
        means = {
            key: fmean(by_task[name][key] for name in self._judged)
            for key in ("loss", *Rouge.labels)
        }
        return {**_rounded(means), "tasks": {n: _rounded(each) for n, each in by_task.items()}}

    def merit(self, figures: Record) -> list[float]:
        """Higher is better. The loss settles ties, which ROUGE has many of early on."""
        rouge = fmean(figures[key] for key in Rouge.labels)
        return (
            [rouge, -figures["loss"]]
            if self._settings.valid_metric == "rouge"
            else [-figures["loss"]]
        )

    def _losses(self) -> dict[str, float]:
        sums: dict[str, float] = defaultdict(float)
        tokens: Counter[str] = Counter()
        for dataset in self._datasets:
            tasks = {name: self._model.config.tasks[name] for name in dataset.targets}
            for rows in cut_into_batches(dataset, self._settings.batch_tokens):
                batch = Selection(dataset, rows, tasks).made(self._model.network.device)
                for name, (_, loss) in task_losses(self._model.network, batch, 0.0).items():
                    sums[name] += loss.item()
                    tokens[name] += len(batch.targets[name].labels)
        return {name: sums[name] / tokens[name] for name in sums}

    def _decode(self, name: str) -> list[str]:
        config, engine = self._model.config, TorchEngine(self._model.network, most_workers=1)
        capabilities = trained_capabilities(config)
        generator = EngineGenerator(
            config,
            self._model.vocabularies,
            capabilities,
            lambda _: config.tasks[name],
            lambda _: engine,
        )
        route = find_route(capabilities, Job(name))
        assert route, "the model has this task"
        pairs = self._pairs[name]
        sources = [source for source, _ in pairs if source.strip()]
        found = iter(generate_all(generator, sources, route, _GREEDY))
        outputs = [next(found).text if source.strip() else "" for source, _ in pairs]
        self.samples[name] = [(*pair, outputs[i]) for i, pair in enumerate(pairs[:_SAMPLES])]
        return outputs

    def _score(self, name: str, outputs: list[str]) -> dict[str, float]:
        task = self._model.config.tasks[name]
        script = script_of(task.target_lang)
        scores = [
            self._rouge.score(output, [reference], script)
            for output, (_, reference) in zip(outputs, self._pairs[name], strict=True)
        ]
        columns = zip(*scores, strict=True)
        figures = {key: 100 * fmean(each) for key, each in zip(Rouge.labels, columns, strict=True)}
        if task.kind == "mt":
            references = [reference for _, reference in self._pairs[name]]
            figures["bleu"] = corpus_bleu(outputs, references, task.target_lang)
        return figures


def _rounded(figures: dict[str, float]) -> dict[str, float]:
    return {key: round(value, 4 if key == "loss" else 2) for key, value in figures.items()}
