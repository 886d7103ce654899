"""The settings of a `Scorer`, as `score` and `report` take them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import click

from ncls_cli.backends.names import is_endpoint, locate
from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _options as shared
from ncls_cli.commands._model_options import ServiceFlags
from ncls_cli.metrics import METRICS
from ncls_cli.metrics.rouge_tokens import CONVENTIONS, Convention

if TYPE_CHECKING:
    from ncls_cli.backends.models import Models
    from ncls_cli.metrics.scoring import Scorer


def _encoder(text: str) -> tuple[str, str]:
    metric, _, model = text.partition("=")
    return (metric, model) if model and metric in METRICS else ("", text)


@dataclass(frozen=True)
class ScoringFlags:
    field: str
    references: tuple[str, ...]
    multiref: str
    metrics: tuple[str, ...]
    convention: Convention
    language: str | None
    lowercase: bool
    realign: bool
    samples: int
    seed: int
    all_pairs: bool
    score_fields: tuple[str, ...]
    encoders: dict[str, str]
    layer: int | None
    judge: str | None


scoring_options = shared.group(
    "scoring",
    ScoringFlags,
    click.option(
        "--field", metavar="FIELD", default="output", show_default=True, help="Field to score."
    ),
    shared.reference_option,
    click.option(
        "--references",
        "multiref",
        type=click.Choice(["max", "mean"]),
        default="max",
        show_default=True,
        help="How ROUGE combines several references: the best one's score, or their average, as "
        "the Perl script has it.",
    ),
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
        "--all-pairs",
        is_flag=True,
        help="Test every pair of systems, with Holm's correction, instead of each against the "
        "first.",
    ),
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
)


def make_scorer(
    scoring: ScoringFlags, service: ServiceFlags, runtime: Runtime, by: tuple[str, ...] = ()
) -> "Scorer":
    """It refuses the flags that its metrics would not use."""
    from ncls_cli.metrics.metric import MetricOptions, metric_class  # --help starts without numpy
    from ncls_cli.metrics.scoring import Scorer

    metrics = scoring.metrics
    if scoring.score_fields and not shared.given_flags("--metric"):
        metrics = ()
    encodes = any(metric_class(name).uses_encoder for name in metrics)
    shared.only_with(encodes, "--metric bertscore, lase or support", "--encoder")
    shared.only_with("rouge" in metrics, "--metric rouge", "--references")
    shared.only_with("bertscore" in metrics, "--metric bertscore", "--layer")
    shared.only_with("judge" in metrics, "--metric judge", "--judge", "--cache")
    shared.only_with(is_endpoint(scoring.judge), "--judge openai:MODEL", "--base-url")
    for name in scoring.encoders.values():
        locate(name)
    models = None
    for_models = "--device", "--precision", "--jobs", "--retries", "--timeout", "--request"
    if encodes or scoring.judge or shared.given_flags(*for_models):
        models = _models(scoring.judge, encodes, service, runtime)
    options = MetricOptions(
        convention=scoring.convention,
        language=scoring.language,
        lowercase=scoring.lowercase,
        encoders=scoring.encoders,
        layer=scoring.layer,
        judge=scoring.judge,
        models=models,
        multiref=scoring.multiref,
    )
    return Scorer(
        field=scoring.field,
        references=scoring.references,
        metrics=metrics,
        options=options,
        realign=scoring.realign,
        samples=scoring.samples,
        seed=scoring.seed,
        score_fields=scoring.score_fields,
        by=by,
        all_pairs=scoring.all_pairs,
    )


def _models(judge: str | None, encodes: bool, service: ServiceFlags, runtime: Runtime) -> "Models":
    from ncls_cli.commands._models import open_models
    from ncls_cli.store import user_cache

    names: list[str | None] = [None] if encodes else []
    if judge:
        names.append(judge)
    if judge and not service.cache:  # scoring is often rerun, and each reply costs money
        with suppress(OSError):
            user_cache().mkdir(parents=True, exist_ok=True)
            service = replace(service, cache=user_cache() / "judge.db")
    return open_models(names, runtime, service)
