"""The settings of a `Scorer`, as `score` and `report` take them."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from ncls_cli.backends.names import is_endpoint, locate
from ncls_cli.commands import _options as shared
from ncls_cli.metrics import METRICS
from ncls_cli.metrics.rouge_tokens import CONVENTIONS

if TYPE_CHECKING:
    from ncls_cli.backends.models import Models
    from ncls_cli.metrics.scoring import Scorer


def _encoder(text: str) -> tuple[str, str]:
    metric, _, model = text.partition("=")
    return (metric, model) if model and metric in METRICS else ("", text)


scoring_options = shared.together(
    click.option(
        "--field", metavar="FIELD", default="output", show_default=True, help="Field to score."
    ),
    shared.reference_option,
    click.option(
        "--metric",
        "metrics",
        type=click.Choice(list(METRICS)),
        multiple=True,
        default=["rouge"],
        show_default=True,
        help="Metric to compute. Repeat it for several.",
    ),
    click.option(
        "--convention",
        type=click.Choice(CONVENTIONS),
        default="standard",
        show_default=True,
        help="How ROUGE splits text into tokens and sentences. paper follows Zhu et al. 2019.",
    ),
    shared.language_option,
    click.option("--lowercase", is_flag=True, help="Ignore case in BLEU, chrF and NIST."),
    click.option(
        "--realign",
        is_flag=True,
        help="Before scoring, re-split each output to match the segments of its reference.",
    ),
    click.option(
        "--resamples",
        "samples",
        type=click.IntRange(1, 1_000_000),
        default=1000,
        show_default=True,
        help="Number of bootstrap resamples, for confidence intervals and p-values.",
    ),
    shared.seed_option,
    click.option(
        "--score-field",
        "score_fields",
        metavar="FIELD",
        multiple=True,
        help="Treat a numeric field of each record as a metric. Can be repeated.",
    ),
    click.option(
        "--encoder",
        "encoders",
        type=_encoder,
        multiple=True,
        metavar="[METRIC=]MODEL",
        callback=lambda _context, _option, named: dict(named),
        help="Encoder model for bertscore, lase and support. METRIC=MODEL sets it for one metric. "
        "Can be repeated.",
    ),
    click.option(
        "--layer",
        type=shared.POSITIVE,
        help="Encoder layer that bertscore compares.  "
        "[default: the usual one for the model, else the last]",
    ),
    click.option(
        "--judge",
        metavar="MODEL",
        help="LLM that rates outputs for --metric judge: a chat model or openai:MODEL.",
    ),
    shared.connection_options,
    shared.hardware_options,
)


def scorer_from_flags() -> "Scorer":
    """Make the current command's scorer, refusing the flags that its metrics would not use."""
    from ncls_cli.metrics.metric import MetricOptions, metric_class  # --help starts without numpy
    from ncls_cli.metrics.scoring import Scorer

    flags = click.get_current_context().params
    metrics = flags["metrics"]
    if flags["score_fields"] and not shared.given_flags("--metric"):
        metrics = ()
    encodes = any(metric_class(name).uses_encoder for name in metrics)
    shared.only_with(encodes, "--metric bertscore, lase or support", "--encoder")
    shared.only_with("bertscore" in metrics, "--metric bertscore", "--layer")
    shared.only_with("judge" in metrics, "--metric judge", "--judge", "--cache")
    shared.only_with(is_endpoint(flags["judge"]), "--judge openai:MODEL", "--base-url")
    for name in flags["encoders"].values():
        locate(name)
    unused = shared.given_flags(
        "--device", "--precision", "--jobs", "--retries", "--timeout", "--request"
    )
    models = _models(flags["judge"], encodes) if encodes or flags["judge"] or unused else None
    options = shared.from_flags(MetricOptions, models=models)
    return shared.from_flags(Scorer, metrics=metrics, options=options)


def _models(judge: str | None, encodes: bool) -> "Models":
    from ncls_cli.commands._models import models_from_flags
    from ncls_cli.store import user_cache

    flags = click.get_current_context().params
    if judge and not flags["cache"]:  # scoring is often rerun, and each reply costs money
        with suppress(OSError):
            user_cache().mkdir(parents=True, exist_ok=True)
            flags["cache"] = user_cache() / "judge.db"
    return models_from_flags(*[None] * encodes, *filter(None, [judge]))
