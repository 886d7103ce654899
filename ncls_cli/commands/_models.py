"""From a command's flags to its models, and from its records through them to its output."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing

import click

from ncls_cli.backends.cache import Cache
from ncls_cli.backends.generator import nbest_entry
from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_endpoint, is_service
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Connection, Job, Runtime
from ncls_cli.checking.checker import Checker, Pair, as_field, earlier_warnings
from ncls_cli.commands._options import from_flags, given_flags
from ncls_cli.commands._process import exit_when_told_to, reuse_freed_memory
from ncls_cli.commands._streams import look_ahead, write_results
from ncls_cli.corpus.glossary import read_glossary
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, Source, Text, join_segments
from ncls_cli.text.direction import Direction
from ncls_cli.text.glossary import Glossary
from ncls_cli.warnings import Tally

log = logging.getLogger(__name__)


def models_from_flags(*names: str | None, prefers_int8: bool = False) -> Models:
    """`names` are the models that the command was given, with None for a default one."""
    context = click.get_current_context()
    reuse_freed_memory()
    if any(name and name.startswith("cmd:") for name in names):
        exit_when_told_to()
    _warn_of_unused_flags(names)
    path = context.params.get("cache")
    cache = context.with_resource(closing(Cache(path))) if path else None
    models = Models(from_flags(Runtime, prefers_int8=prefers_int8), from_flags(Connection), cache)
    context.call_on_close(models.report_usage)  # what a failed run cost is worth knowing too
    return models


def _warn_of_unused_flags(names: Sequence[str | None]) -> None:
    """They are not errors, because a script may pass the same flags with every model."""
    services = [name for name in names if name and is_service(name)]
    local, endpoint = len(services) < len(names), any(map(is_endpoint, services))
    for needed, what, *flags in (
        (local, "a local model", "--device", "--precision", "--checkpoint"),
        (local or not all(map(is_endpoint, services)), "a local model or cmd:", "--batch-size"),
        (endpoint, "google or openai:MODEL", "--jobs", "--retries", "--request"),
        (services, "a service or cmd:", "--timeout"),
    ):
        for flag in () if needed else given_flags(*flags):
            log.warning("%s is ignored, because it only applies to %s", flag, what)


def glossary_from_flags() -> Glossary | None:
    if not (path := click.get_current_context().params.get("glossary")):
        return None
    return read_glossary(path)


def job_from_flags(task: str | None, by_segment: bool = False) -> Job:
    direction, glossary = from_flags(Direction), glossary_from_flags()
    return from_flags(Job, task=task, direction=direction, by_segment=by_segment, glossary=glossary)


def run_model(
    runner: Runner, source: Source, pipe: Pipe, as_text: bool, nbest: bool, cost: bool, check: bool
) -> None:
    tally, findings = Tally(), Tally()

    def parse(record: Record) -> tuple[Record, Text]:
        if check:
            earlier_warnings(record)
        return record, pipe.read(record)

    def answered(window: list[tuple[Record, Text]]) -> Iterator[Record]:
        texts = [text for _, text in window]
        settled = [runner.direction_for(record, pipe.field or "", text) for record, text in window]
        results = runner.run(texts, tally, [direction for direction, _ in settled])
        for (record, text), (direction, found), result in zip(
            window, settled, results, strict=True
        ):
            if result is None:
                continue
            pipe.write(record, result.output)
            if nbest:
                record["nbest"] = list(map(nbest_entry, result.sources, result.lists))
            if cost:
                record["search_cost"] = result.cost
            if check:
                written = runner.written_language(direction)
                pair = Pair(join_segments(result.output), join_segments(text), written)
                found += Checker(runner.job.glossary).check([pair])[0]
                record["warnings"] = as_field(result.warnings + found, earlier_warnings(record))
            findings.add(found)
            yield record

    windows = source.windows(parse, look_ahead(runner.models.runtime.batch_size))
    write_results(map(answered, windows), pipe.to if as_text else None)
    tally.report()
    findings.report()
