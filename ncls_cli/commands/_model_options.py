"""The options of commands that run a model. Each group reaches a command as one object."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import click

from ncls_cli.backends.settings import PRECISIONS, Connection, Runtime
from ncls_cli.commands import _options as shared
from ncls_cli.commands._options import OUTPUT_FILE, POSITIVE, group
from ncls_cli.model.config import CHECKPOINTS
from ncls_cli.search.options import SearchOptions


def _request_field(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    try:
        if key and equals:
            json.dumps(parsed := json.loads(value), allow_nan=False)
            return key, parsed
    except (ValueError, RecursionError):
        pass
    raise ValueError("""give KEY=JSON, such as temperature=0 or 'reasoning_effort="none"'""")


device_option = click.option(
    "--device",
    default="auto",
    show_default=True,
    help="Where to run: auto (a GPU if there is one), cpu, cuda or cuda:N.",
)
float_precision_option = click.option(
    "--precision",
    type=click.Choice(["auto", "fp32", "bf16"]),
    default="auto",
    show_default=True,
    help="Number format. auto uses bf16 if the hardware supports it, else fp32.",
)
precision_option = click.option(
    "--precision",
    type=click.Choice(PRECISIONS),
    default="auto",
    show_default=True,
    help="Number format. auto is int8 for a model that the compiled kernels run on a CPU (see "
    "ncls --kernels), else fp32. An encoder, or a chat model on a GPU, gets bf16 where it can.",
)
batch_size_option = click.option(
    "--batch-size", type=POSITIVE, help="Number of inputs per batch.  [default: automatic]"
)
checkpoint_option = click.option(
    "--checkpoint",
    type=click.Choice(CHECKPOINTS),
    help="Use this checkpoint of a model from ncls train.  [default: the one that training chose]",
)
hardware_options = group("runtime", Runtime, device_option, precision_option)
runtime_options = group("runtime", Runtime, batch_size_option, device_option, precision_option)

task_option = click.option(
    "--task",
    help="cls (summarize into another language), ms (summarize in the same language), mt "
    "(translate), or the name of a task.  [default: the first of these that the model has]",
)

search_options = group(
    "search",
    SearchOptions,
    click.option(
        "--beam", type=POSITIVE, help="Beam size. 1 is greedy search.  [default: the model's, or 4]"
    ),
    click.option("--min-length", type=int, help="Minimum output length, in tokens."),
    click.option("--max-length", type=int, help="Maximum output length, in tokens."),
    click.option("--length-penalty", type=float, help="Higher values favour longer outputs."),
    click.option(
        "--no-repeat-ngram",
        type=int,
        metavar="N",
        help="Never repeat a sequence of N tokens. 0 allows repeats.",
    ),
)

glossary_option = click.option(
    "--glossary",
    type=shared.INPUT_FILE,
    metavar="FILE",
    help="Required translations of terms: a CSV or TSV file whose header is language codes, such "
    "as en,zh.",
)


@dataclass(frozen=True)
class JobFlags:
    source_lang: str | None
    target_lang: str | None
    glossary: str | None
    prompt: str | None
    unconstrained: bool


def job_options(target_help: str) -> shared.Decorator:
    return group(
        "asked",
        JobFlags,
        shared.source_language_option,
        shared.language("--target-lang", help=target_help),
        glossary_option,
        click.option(
            "--prompt",
            help="Instruction for an LLM, or task prefix for a model such as T5. {source} and "
            "{target} are replaced by the names of the languages.",
        ),
        click.option(
            "--unconstrained",
            is_flag=True,
            help="Keep the model's first output, even if it gets a number or a term wrong.",
        ),
    )


translation_options = job_options(
    "Language to translate into.  [default: zh for English input, else en]"
)


@dataclass(frozen=True)
class ServiceFlags:
    cache: Path | None = None
    request: Mapping[str, object] | None = None
    base_url: str | None = None
    jobs: int = Connection.jobs
    retries: int = Connection.retries
    timeout: float | None = None


service_options = group(
    "service",
    ServiceFlags,
    click.option(
        "--cache",
        type=OUTPUT_FILE,
        help="Cache results in this SQLite file, so that a rerun does not compute or pay for them "
        "again.",
    ),
    click.option(
        "--request",
        type=_request_field,
        multiple=True,
        metavar="KEY=JSON",
        callback=lambda _context, _option, fields: dict(fields),
        help="Add a field to each API request, such as temperature=0. Can be repeated.",
    ),
    click.option(
        "--base-url",
        metavar="URL",
        help="URL of the API, such as http://localhost:8000/v1 for a local server. Its key, if it "
        "needs one, is read from $NCLS_API_KEY.",
    ),
    click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        default=Connection.jobs,
        show_default=True,
        help="Number of API requests to run in parallel.",
    ),
    click.option(
        "--retries",
        type=click.IntRange(0, 100),
        default=Connection.retries,
        show_default=True,
        help="How many times to retry a failed API request.",
    ),
    click.option(
        "--timeout",
        type=shared.Number(0, 86_400, min_open=True),
        help="Time limit for each request, in seconds.  "
        "[default: 600 for openai:MODEL, 60 for google, and no limit for cmd:]",
    ),
)

failed_option = click.option(
    "--failed",
    type=OUTPUT_FILE,
    help='Write the records that could not be done to this file, each with its "error".',
)


@dataclass(frozen=True)
class OutputFlags:
    nbest: int | None
    cost: bool
    check: bool
    field: str | None
    to: str
    as_text: bool
    failed: Path | None


output_options = group(
    "output",
    OutputFlags,
    click.option(
        "--nbest", type=POSITIVE, help='Also write this many best hypotheses to the "nbest" field.'
    ),
    click.option(
        "--cost",
        is_flag=True,
        help='Write the number of hypotheses generated to the "search_cost" field.',
    ),
    click.option(
        "--check",
        is_flag=True,
        help='Check each output as ncls check does, and add a "warnings" field.',
    ),
    shared.pipe_options,
    failed_option,
)
