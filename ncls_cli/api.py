"""The main commands, for Python callers. Arguments are named as the flags are."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

from ncls_cli.backends.models import Models
from ncls_cli.backends.names import locate
from ncls_cli.backends.result_cache import Cache
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Connection, Job, Runtime
from ncls_cli.corpus.glossary import read_glossary
from ncls_cli.errors import require
from ncls_cli.inputs import Files
from ncls_cli.jsonl import Record
from ncls_cli.metrics import METRICS
from ncls_cli.metrics.metric import MetricOptions, metric_class
from ncls_cli.metrics.rouge_tokens import CONVENTIONS, Convention
from ncls_cli.metrics.scoring import Scorer
from ncls_cli.model_step import ModelStep
from ncls_cli.processing import FailureLog, Unread, Window, process
from ncls_cli.records import Located, Pipe
from ncls_cli.schema import from_table
from ncls_cli.search.options import SearchOptions
from ncls_cli.summarizing.draft import Length
from ncls_cli.summarizing.pipeline import Method, SummaryStep
from ncls_cli.summarizing.reading import InputReader
from ncls_cli.text.direction import Direction
from ncls_cli.text.glossary import Glossary
from ncls_cli.text.languages import warn_if_unknown

Name = str | os.PathLike[str]


def summarize(
    inputs: Name | Iterable[Name | Mapping[str, Any]],
    *,
    model: Name | None = None,
    translator: Name | None = None,
    sentences: int | None = None,
    max_length: int | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    glossary: Name | None = None,
    context: int | None = None,
    prompt: str | None = None,
    encoding: str = "utf-8",
    skip_invalid: bool = False,
    base_url: str | None = None,
    request: Mapping[str, object] | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> list[dict[str, Any]]:
    """The records that `ncls summarize` writes, for paths of files and folders, or for records."""
    sizes = sentences, max_length, context
    require(
        all(size is None or size > 0 for size in sizes),
        "sentences, max_length and context must be above 0",
    )
    connection = Connection(base_url, request=request or {}, persists=skip_invalid)
    step = SummaryStep(
        Models(Runtime(device, precision), connection),
        Method(_name(model), _name(translator), context),
        Job(
            None,
            _direction(source_lang, target_lang),
            prompt,
            glossary=_glossary(glossary),
            keeps_facts=True,
        ),
        Length(sentences, max_length),
    )
    window: list[Located[Record] | Unread] = []
    for number, each in enumerate([inputs] if isinstance(inputs, str | os.PathLike) else inputs, 1):
        if isinstance(each, Mapping):
            window.append(Located(step.admit(dict(each)), f"input {number}"))
        else:
            reader = InputReader(step, Files([os.fspath(each)], encoding), "auto", skip_invalid)
            window += chain.from_iterable(reader.windows())
    return _processed(window, step, skip_invalid)


class Summarizer:
    """A model, loaded once. `search` takes the search flags of `ncls decode`."""

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        task: str | None = None,
        source_lang: str | None = None,
        target_lang: str | None = None,
        prompt: str | None = None,
        glossary: Name | None = None,
        base_url: str | None = None,
        request: Mapping[str, object] | None = None,
        device: str = "auto",
        precision: str = "auto",
        **search: float,
    ) -> None:
        options = from_table(SearchOptions, search)
        models = Models(Runtime(device, precision), Connection(base_url, request=request or {}))
        job = Job(
            task,
            _direction(source_lang, target_lang),
            prompt,
            glossary=_glossary(glossary),
            keeps_facts=True,
        )
        models.open_summarizer(os.fspath(model))
        self._runner = Runner(models, os.fspath(model), job, options)
        self._runner.check()

    def summarize(self, texts: Iterable[str]) -> list[str]:
        return _run(self._runner, texts)


class Translator:
    """A model or a service, opened at first use. With no model it is OPUS-MT."""

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        prompt: str | None = None,
        glossary: Name | None = None,
        keep_layout: bool = False,
        base_url: str | None = None,
        request: Mapping[str, object] | None = None,
        device: str = "auto",
        precision: str = "auto",
        **search: float,
    ) -> None:
        models = Models(Runtime(device, precision), Connection(base_url, request=request or {}))
        direction = _direction(source_lang, target_lang)
        job = Job("mt", direction, prompt, True, keep_layout, _glossary(glossary), keeps_facts=True)
        self._runner = Runner(models, _name(model), job, from_table(SearchOptions, search))

    def translate(self, texts: Iterable[str]) -> list[str]:
        """Each text comes back with a sentence a line, unless its layout is kept."""
        return _run(self._runner, texts)


def score(
    outputs: Iterable[str],
    *references: Iterable[str],
    documents: Iterable[str] | None = None,
    metrics: Sequence[str] = ("rouge",),
    convention: Convention = "standard",
    lang: str | None = None,
    lowercase: bool = False,
    encoder: Name | Mapping[str, Name] | None = None,
    layer: int | None = None,
    judge: Name | None = None,
    base_url: str | None = None,
    request: Mapping[str, object] | None = None,
    cache: Name | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> dict[str, Any]:
    """The record that `ncls score` writes. Each of `references` has a text for every output."""
    require(
        bool(metrics) and {*metrics} <= {*METRICS}, f"metrics must be a list from {(*METRICS,)}"
    )
    require(convention in CONVENTIONS, f"convention must be one of {CONVENTIONS}")
    warn_if_unknown(lang)
    columns = {"output": _strings(outputs, "outputs")}
    columns |= {f"reference {n}": _strings(each, "references") for n, each in enumerate(references)}
    names = list(columns)[1:]
    compares = any(metric_class(name).needs_references for name in metrics)
    require(bool(references) or not compares, "give at least one list of references")
    reads = any(metric_class(name).needs_document for name in metrics)
    require(
        documents is not None or not reads,
        "these metrics read the source texts; pass them as documents",
    )
    columns |= {} if documents is None else {"document": _strings(documents, "documents")}
    counts = [len(column) for column in columns.values()]
    require(
        len(set(counts)) == 1,
        f"outputs, references and documents must be equally long, but differ in number: {counts}",
    )
    named = encoder if isinstance(encoder, Mapping) else {"": encoder} if encoder else {}
    encoders = {metric: locate(os.fspath(name)) for metric, name in named.items()}
    with closing(Cache(Path(cache))) if cache else nullcontext() as replies:
        connection = Connection(base_url, request=request or {})
        models = Models(Runtime(device, precision), connection, replies)
        learned = encoders, layer, _name(judge), models
        scorer = Scorer(
            "output", names, metrics, MetricOptions(convention, lang, lowercase, *learned)
        )
        rows = zip(*columns.values(), strict=True)
        items = [scorer.read(dict(zip(columns, row, strict=True))) for row in rows]
        (result,) = scorer.compare_read(["outputs"], [items])
    del result["file"]
    return result


def _direction(source_lang: str | None, target_lang: str | None) -> Direction:
    warn_if_unknown(source_lang)
    warn_if_unknown(target_lang)
    return Direction(source_lang, target_lang)


def _glossary(path: Name | None) -> Glossary | None:
    return None if path is None else read_glossary(os.fspath(path))


def _name(name: Name | None) -> str | None:
    return None if name is None else os.fspath(name)


def _run(runner: Runner, texts: Iterable[str]) -> list[str]:
    numbered = enumerate(_strings(texts, "texts"), 1)
    window = [Located({"document": text}, f"text {number}") for number, text in numbered]
    return [record["output"] for record in _processed(window, ModelStep(runner, Pipe()))]


def _processed(window: Window, step: ModelStep | SummaryStep, skip: bool = False) -> list[Record]:
    failures = FailureLog(skip)
    (records,) = process([window], step, failures)
    step.tally.report()
    failures.finish()
    return records


def _strings(texts: Iterable[str], name: str) -> list[str]:
    """A lone string is iterable too, and would be taken a character at a time."""
    listed = list(texts)
    if isinstance(texts, str) or not all(isinstance(text, str) for text in listed):
        raise TypeError(f"{name} must be a list of strings")
    return listed
