"""From a command's flags to its models, and from its records through them to its output."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_endpoint, is_service
from ncls_cli.backends.result_cache import Cache
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Connection, Job, Runtime
from ncls_cli.commands._model_options import JobFlags, OutputFlags, ServiceFlags
from ncls_cli.commands._options import given_flags, only_with
from ncls_cli.commands._process import exit_when_told_to, reuse_freed_memory
from ncls_cli.commands._streams import look_ahead, write_results
from ncls_cli.comparing.origins import log_models
from ncls_cli.corpus.glossary import read_glossary
from ncls_cli.files import open_by_suffix
from ncls_cli.model_step import Extras, ModelStep
from ncls_cli.processing import FailureLog, process
from ncls_cli.records import Pipe, Source
from ncls_cli.text.direction import Direction

log = logging.getLogger(__name__)


def open_models(
    names: Sequence[str | None], runtime: Runtime, service: ServiceFlags, persists: bool = False
) -> Models:
    """`names` are the models that the command was given, with None for a default one."""
    context = click.get_current_context()
    reuse_freed_memory()
    if any(name and name.startswith("cmd:") for name in names):
        exit_when_told_to()
    # If two services shared one address, one of them would be sent the other's API key.
    services = {name.partition(":")[0] for name in names if name and is_endpoint(name)}
    only_with(len(services) == 1, "one service, either google or openai:MODEL", "--base-url")
    _warn_of_unused_flags(names)
    cache = context.with_resource(closing(Cache(service.cache))) if service.cache else None
    limits = service.jobs, service.retries, service.timeout
    connection = Connection(service.base_url, *limits, service.request or {}, persists)
    models = Models(runtime, connection, cache)
    context.call_on_close(models.report_usage)  # what a failed run cost is worth knowing too
    context.call_on_close(partial(log_models, models))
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
        if not needed:
            for flag in given_flags(*flags):
                log.warning("%s is ignored, because it only applies to %s", flag, what)


def make_job(
    asked: JobFlags, task: str | None = None, by_segment: bool = False, keep_layout: bool = False
) -> Job:
    glossary = read_glossary(asked.glossary) if asked.glossary else None
    direction = Direction(asked.source_lang, asked.target_lang)
    job = Job(task, direction, asked.prompt, by_segment, keep_layout, glossary)
    return replace(job, keeps_facts=not asked.unconstrained)


@contextmanager
def failure_log(path: Path | None, skip: bool) -> Iterator[FailureLog]:
    """If any record failed, the command does too, once the rest of its work is done."""
    with open_by_suffix(path, "wb") if path else nullcontext() as stream:
        failures = FailureLog(skip, stream)
        yield failures
    failures.finish()


def run_model(runner: Runner, source: Source, output: OutputFlags) -> None:
    extras = Extras(output.nbest, output.cost, output.check)
    step = ModelStep(runner, Pipe(output.field, output.to), extras)
    windows = source.located_windows(step.admit, look_ahead(runner.models.runtime.batch_size))
    with failure_log(output.failed, source.skip_invalid) as failures:
        write_results(process(windows, step, failures), output.to if output.as_text else None)
        step.tally.report()
