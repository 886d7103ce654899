"""The main commands, for Python callers. Arguments are named as the flags are."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import KW_ONLY, dataclass, replace
from dataclasses import field as dataclass_field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self

from ncls_cli.backends.models import Models, default_summarizer
from ncls_cli.backends.names import locate
from ncls_cli.backends.result_cache import Cache
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Connection, Job, Runtime
from ncls_cli.corpus.glossary import read_glossary
from ncls_cli.digest.seen import SeenFile
from ncls_cli.digest.sifting import Sifter
from ncls_cli.documents import FORMATS
from ncls_cli.errors import Failure, NclsError, require
from ncls_cli.inputs import Files, encoding_named
from ncls_cli.jsonl import Record
from ncls_cli.metrics import METRICS
from ncls_cli.metrics.metric import MetricOptions, metric_class
from ncls_cli.metrics.rouge_tokens import CONVENTIONS, Convention
from ncls_cli.metrics.scoring import Scorer
from ncls_cli.model_step import Extras, ModelStep
from ncls_cli.processing import FailureLog, Outcome, Unread, Window, outcomes_of, report
from ncls_cli.records import Located, Pipe
from ncls_cli.resident import Overrides, Resident
from ncls_cli.search.options import SearchOptions
from ncls_cli.sharing import SharedLoop, admitted
from ncls_cli.summarizing.draft import Length
from ncls_cli.summarizing.pipeline import Method, SummaryStep
from ncls_cli.summarizing.reading import InputReader
from ncls_cli.text import extraction
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import warn_if_unknown

Name = str | os.PathLike[str]
Input = Name | Mapping[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class _ModelUser:
    """The options of every command that runs a model."""

    source_lang: str | None = None
    target_lang: str | None = None
    glossary: Name | None = None
    prompt: str | None = None
    unconstrained: bool = False
    skip_invalid: bool = False
    cache: Name | None = None
    base_url: str | None = None
    api_key: str | None = dataclass_field(default=None, repr=False)
    request: Mapping[str, object] | None = None
    jobs: int = Connection.jobs
    retries: int = Connection.retries
    timeout: float | None = None
    batch_size: int | None = None
    device: str = "auto"
    precision: str = "auto"

    def close(self) -> None:
        """Close the file of `cache`, if there is one."""
        if self._cache:
            self._cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _cache(self) -> Cache | None:
        return Cache(Path(self.cache)) if self.cache else None

    def _models(self, checkpoint: str | None = None, context: int | None = None) -> Models:
        runtime = Runtime(self.device, self.precision, self.batch_size, checkpoint)
        limits, request = (self.jobs, self.retries, self.timeout), self.request or {}
        connection = Connection(
            self.base_url, *limits, request, self.skip_invalid, context, self.api_key
        )
        return Models(runtime, connection, self._cache)

    def _records(self, outcomes: list[Outcome]) -> list[Record]:
        if self.skip_invalid:
            return _results(outcomes, skip=True)
        return [outcome.as_record() for outcome in outcomes]

    def _job(self) -> Job:
        warn_if_unknown(self.source_lang)
        warn_if_unknown(self.target_lang)
        return Job(
            direction=Direction(self.source_lang, self.target_lang),
            prompt=self.prompt,
            glossary=None if self.glossary is None else read_glossary(os.fspath(self.glossary)),
            keeps_facts=not self.unconstrained,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Pipeline(_ModelUser):
    """`ncls summarize`, with its models loaded once. Threads may share it, and share batches."""

    model: Name | None = None
    translator: Name | None = None
    method: extraction.Method | None = None
    context: int | None = None
    sentences: int | None = None
    max_length: int | None = None
    merge: bool = False
    seen: Name | None = None
    format: str = "auto"
    encoding: str = "utf-8"
    field: str = "document"
    _resident: Resident = dataclass_field(init=False, repr=False)
    _loop: SharedLoop = dataclass_field(init=False, repr=False, default_factory=SharedLoop)

    def __post_init__(self) -> None:
        sizes = self.sentences, self.max_length, self.context
        require(
            all(size is None or size > 0 for size in sizes),
            "sentences, max_length and context must be above 0",
        )
        formats = "auto", "jsonl", *FORMATS
        require(self.format in formats, f"format must be one of {formats}")
        encoding_named(self.encoding)
        method = Method(_name(self.model), _name(self.translator), self.context, self.method)
        length = Length(self.sentences, self.max_length)
        step = SummaryStep(self._models(), method, self._job(), length, self.field)
        object.__setattr__(self, "_resident", Resident(step))

    def summarize(
        self,
        inputs: Input | Iterable[Input],
        *,
        sentences: int | None = None,
        max_length: int | None = None,
        source_lang: str | None = None,
        target_lang: str | None = None,
    ) -> list[dict[str, Any]]:
        """A record for each file or record, in order, with `error` if it could not be done."""
        chosen = Overrides(sentences, max_length, source_lang, target_lang)
        return self._records(self._outcomes(inputs, chosen))

    def _outcomes(self, inputs: Input | Iterable[Input], chosen: Overrides) -> list[Outcome]:
        step = self._resident.summary_step(chosen)
        with closing(SeenFile(Path(self.seen))) if self.seen else nullcontext() as seen:
            sifter = Sifter(self.field, self.merge, seen)
            window = list(chain.from_iterable(sifter.sift(self._windows(step, inputs))))
            outcomes = self._loop.run(step, window)
            for item, (_, result) in zip(window, outcomes, strict=True):
                if isinstance(item, Located) and isinstance(result, Failure):
                    sifter.withdraw(item.value)
            if seen:
                seen.mark_delivered()
        return outcomes

    def _windows(self, step: SummaryStep, inputs: Input | Iterable[Input]) -> Iterator[Window]:
        listed = [inputs] if isinstance(inputs, str | os.PathLike | Mapping) else inputs
        for number, each in enumerate(listed, 1):
            if isinstance(each, Mapping):
                yield [admitted(step, dict(each), f"input {number}")]
                continue
            files = Files([path := os.fspath(each)], encoding_named(self.encoding))
            try:
                yield from InputReader(step, files, self.format, self.skip_invalid).windows()
            except NclsError as error:  # a bad line of JSONL ends the reading of its file
                yield [Unread(Located({"id": path}, path), Failure(error))]


def summarize(inputs: Input | Iterable[Input], **options: Any) -> list[dict[str, Any]]:
    """Run a `Pipeline` once. A record that fails raises NclsError, unless `skip_invalid` is set."""
    with Pipeline(**options) as pipeline:
        outcomes = pipeline._outcomes(inputs, Overrides())
    return _results(outcomes, pipeline.skip_invalid)


@dataclass(frozen=True, eq=False)
class _Generating(_ModelUser):
    """What `ncls decode` and `ncls translate` have in common. Threads take turns."""

    model: Name | None = None
    _: KW_ONLY
    beam: int | None = None
    min_length: int | None = None
    max_length: int | None = None
    length_penalty: float | None = None
    no_repeat_ngram: int | None = None
    nbest: int | None = None
    cost: bool = False
    check: bool = False
    field: str | None = None
    to: str = "output"
    _runner: Runner = dataclass_field(init=False, repr=False)
    _turn: threading.Lock = dataclass_field(init=False, repr=False, default_factory=threading.Lock)

    def run(self, records: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """The records that the command writes, in order, with `error` in any that failed."""
        return self._records(self._outcomes(records, Pipe(self.field, self.to), "record"))

    def _outputs(self, texts: Iterable[str]) -> list[str]:
        records = ({"document": text} for text in _strings(texts, "texts"))
        return [each["output"] for each in _results(self._outcomes(records, Pipe(), "text"))]

    def _outcomes(self, given: Iterable[Mapping[str, Any]], pipe: Pipe, noun: str) -> list[Outcome]:
        step = ModelStep(self._runner, pipe, Extras(self.nbest, self.cost, self.check))
        window = [admitted(step, dict(each), f"{noun} {n}") for n, each in enumerate(given, 1)]
        with self._turn:
            outcomes = outcomes_of(window, step)
        step.tally.report()
        return outcomes

    def _open(self, models: Models, name: str | None, job: Job, nbest: int | None) -> None:
        require(self.nbest is None or self.nbest > 0, "nbest must be above 0")
        lengths = self.min_length, self.max_length
        search = SearchOptions(self.beam, *lengths, self.length_penalty, self.no_repeat_ngram)
        object.__setattr__(self, "_runner", Runner(models, name, job, search, nbest))


@dataclass(frozen=True, eq=False, kw_only=True)
class Summarizer(_Generating):
    """`ncls decode`, with its model loaded once."""

    task: str | None = None
    checkpoint: str | None = None
    context: int | None = None

    def __post_init__(self) -> None:
        name = default_summarizer() if self.model is None else os.fspath(self.model)
        models = self._models(self.checkpoint, self.context)
        self._open(models, name, replace(self._job(), task=self.task), self.nbest)
        models.open_summarizer(name)
        self._runner.check()

    def summarize(self, texts: Iterable[str]) -> list[str]:
        """A summary of each text. If any fails, it raises NclsError."""
        return self._outputs(texts)


@dataclass(frozen=True, eq=False, kw_only=True)
class Translator(_Generating):
    """`ncls translate`, with a model or a service that is opened at first use."""

    keep_layout: bool = False

    def __post_init__(self) -> None:
        job = replace(self._job(), task="mt", by_segment=True, keep_layout=self.keep_layout)
        self._open(self._models(), _name(self.model), job, self.nbest or (1 if self.cost else None))

    def translate(self, texts: Iterable[str]) -> list[str]:
        """Each text comes back with a sentence a line, unless its layout is kept."""
        return self._outputs(texts)


def score(
    outputs: Iterable[str],
    *references: Iterable[str],
    documents: Iterable[str] | None = None,
    metrics: Sequence[str] = ("rouge",),
    convention: Convention = "standard",
    lang: str | None = None,
    lowercase: bool = False,
    multiref: Literal["max", "mean"] = "max",
    resamples: int = Scorer.samples,
    seed: int = Scorer.seed,
    encoder: Name | Mapping[str, Name] | None = None,
    layer: int | None = None,
    judge: Name | None = None,
    base_url: str | None = None,
    request: Mapping[str, object] | None = None,
    api_key: str | None = None,
    jobs: int = Connection.jobs,
    retries: int = Connection.retries,
    timeout: float | None = None,
    cache: Name | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> dict[str, Any]:
    """The record that `ncls score` writes. Each of `references` has a text for every output."""
    require(
        bool(metrics) and {*metrics} <= {*METRICS}, f"metrics must be a list from {(*METRICS,)}"
    )
    require(convention in CONVENTIONS, f"convention must be one of {CONVENTIONS}")
    require(multiref in ("max", "mean"), 'multiref must be "max" or "mean"')
    require(resamples > 0, "resamples must be above 0")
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
        connection = Connection(base_url, jobs, retries, timeout, request or {}, api_key=api_key)
        models = Models(Runtime(device, precision), connection, replies)
        learned = encoders, layer, _name(judge), models, multiref
        options = MetricOptions(convention, lang, lowercase, *learned)
        scorer = Scorer("output", names, metrics, options, samples=resamples, seed=seed)
        rows = zip(*columns.values(), strict=True)
        items = [scorer.read(dict(zip(columns, row, strict=True))) for row in rows]
        (result,) = scorer.compare_read(["outputs"], [items])
    del result["file"]
    return result


def _results(outcomes: list[Outcome], skip: bool = False) -> list[Record]:
    """As a command ends: the failures are logged, and then raised unless they are skipped."""
    failures = FailureLog(skip)
    (records,) = report([outcomes], failures)
    failures.finish()
    return records


def _name(name: Name | None) -> str | None:
    return None if name is None else os.fspath(name)


def _strings(texts: Iterable[str], name: str) -> list[str]:
    """A lone string is iterable too, and would be taken a character at a time."""
    listed = list(texts)
    if isinstance(texts, str) or not all(isinstance(text, str) for text in listed):
        raise TypeError(f"{name} must be a list of strings")
    return listed
