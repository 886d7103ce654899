"""`decode`, `translate` and `score` for Python callers. Arguments are named as the flags are."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from ncls_cli.backends.models import Models
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Connection, Job, Runtime
from ncls_cli.errors import require
from ncls_cli.metrics import METRICS
from ncls_cli.metrics.metric import MetricOptions
from ncls_cli.metrics.rouge_tokens import CONVENTIONS, Convention
from ncls_cli.metrics.scoring import Scorer
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.schema import from_table
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import warn_if_unknown
from ncls_cli.warnings import Tally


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
        device: str = "auto",
        precision: str = "auto",
        **search: float,
    ) -> None:
        options, models = from_table(SearchOptions, search), Models(Runtime(device, precision))
        job = Job(task, _direction(source_lang, target_lang), prompt)
        models.open_local(os.fspath(model))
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
        base_url: str | None = None,
        device: str = "auto",
        precision: str = "auto",
        **search: float,
    ) -> None:
        models = Models(Runtime(device, precision), Connection(base_url))
        job = Job("mt", _direction(source_lang, target_lang), prompt, by_segment=True)
        name = None if model is None else os.fspath(model)
        self._runner = Runner(models, name, job, from_table(SearchOptions, search))

    def translate(self, texts: Iterable[str]) -> list[str]:
        """Each text comes back with a sentence a line."""
        return _run(self._runner, texts)


def score(
    outputs: Iterable[str],
    *references: Iterable[str],
    metrics: Sequence[str] = ("rouge",),
    convention: Convention = "standard",
    lang: str | None = None,
    lowercase: bool = False,
) -> dict[str, Any]:
    """The record that `ncls score` writes. Each of `references` has a text for every output."""
    require(bool(references), "give at least one list of references")
    require(
        bool(metrics) and {*metrics} <= {*METRICS}, f"metrics must be a list from {(*METRICS,)}"
    )
    require(convention in CONVENTIONS, f"convention must be one of {CONVENTIONS}")
    warn_if_unknown(lang)
    columns = {"output": _strings(outputs, "outputs")}
    columns |= {f"reference {n}": _strings(each, "references") for n, each in enumerate(references)}
    counts = [len(column) for column in columns.values()]
    require(len(set(counts)) == 1, f"outputs and references differ in number: {counts}")
    scorer = Scorer(
        "output", list(columns)[1:], metrics, MetricOptions(convention, lang, lowercase)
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


def _run(runner: Runner, texts: Iterable[str]) -> list[str]:
    results = list(runner.run(_strings(texts, "texts"), tally := Tally()))
    tally.report()
    return ["\n".join(result.texts) for result in results if result]


def _strings(texts: Iterable[str], name: str) -> list[str]:
    """A lone string is iterable too, and would be taken a character at a time."""
    listed = list(texts)
    if isinstance(texts, str) or not all(isinstance(text, str) for text in listed):
        raise TypeError(f"{name} must be a list of strings")
    return listed
