"""From a command's flags to its models, and from its records through them to its output."""

from collections.abc import Iterator
from contextlib import closing

import click

from ncls_cli.backends.cache import Cache
from ncls_cli.backends.generator import nbest_entry
from ncls_cli.backends.models import Models
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Connection, Job, Runtime
from ncls_cli.commands._options import from_flags
from ncls_cli.commands._process import reuse_freed_memory
from ncls_cli.commands._streams import look_ahead, write_results
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, Source, Text, in_shape_of, join_segments
from ncls_cli.text.direction import Direction
from ncls_cli.text.sentences import as_segments
from ncls_cli.warnings import Tally


def models_from_flags() -> Models:
    context = click.get_current_context()
    reuse_freed_memory()
    path = context.params.get("cache")
    cache = context.with_resource(closing(Cache(path))) if path else None
    return Models(from_flags(Runtime), from_flags(Connection), cache)


def job_from_flags(task: str | None, by_segment: bool = False) -> Job:
    prompt = click.get_current_context().params["prompt"]
    return Job(task, from_flags(Direction), prompt, by_segment)


def run_model(
    runner: Runner, source: Source, pipe: Pipe, as_text: bool, nbest: bool, cost: bool
) -> None:
    tally, by_segment = Tally(), runner.job.by_segment

    def answered(window: list[tuple[Record, Text]]) -> Iterator[Record]:
        results = runner.run([text for _, text in window], tally)
        for (record, text), result in zip(window, results, strict=True):
            if result is None:
                continue
            pipe.write(record, in_shape_of(text, result.texts) if by_segment else result.texts[0])
            if nbest:
                segments = as_segments(text) if by_segment else [join_segments(text)]
                record["nbest"] = list(map(nbest_entry, segments, result.lists))
            if cost:
                record["search_cost"] = result.cost
            yield record

    size = look_ahead(runner.models.runtime.batch_size)
    windows = source.windows(lambda record: (record, pipe.read(record)), size)
    write_results(map(answered, windows), pipe.to if as_text else None)
    tally.report()
