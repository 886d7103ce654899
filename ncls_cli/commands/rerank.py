import logging
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._console import print_table
from ncls_cli.commands._models import open_models
from ncls_cli.commands._streams import input_source, write_results
from ncls_cli.records import Source, write_records
from ncls_cli.rescoring import DEFAULT_FILE
from ncls_cli.text.direction import Direction

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MixFlags:
    weights: dict[str, float]
    reverse: str | None
    source_lang: str | None
    target_lang: str | None


@dataclass(frozen=True)
class TuningFlags:
    tune: bool
    train: tuple[str, ...]
    oracle: bool
    metric: str
    references: tuple[str, ...]
    lowercase: bool
    seed: int


def _parse_weights(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    weights = {}
    for name, _, value in (each.rpartition("=") for each in given):
        weights[name] = click.FLOAT(value, param, ctx)
        if not (name and math.isfinite(weights[name])):
            raise click.BadParameter("give a feature's name and a number, as in words=0.5")
    return weights


@click.command(
    "rerank",
    epilog=shared.example("ncls decode -m starter --nbest 8 < examples/en2zh.jsonl | ncls rerank"),
)
@shared.input_options
@click.option(
    "--reranker",
    "path",
    type=shared.OUTPUT_FILE,
    help=f"Reranker file to use, or with --tune, to write.  [default: {DEFAULT_FILE}]",
)
@shared.group(
    "mixing",
    MixFlags,
    click.option(
        "--weight",
        "weights",
        metavar="FEATURE=W",
        multiple=True,
        callback=_parse_weights,
        help="Set a feature's weight by hand, as in words=0.5. Can be repeated.",
    ),
    click.option(
        "--reverse",
        metavar="MODEL",
        help="Translation model for the opposite direction, whose score becomes a feature.",
    ),
    shared.source_language_option,
    shared.language(
        "--target-lang", help="Language of the hypotheses.  [default: detected from the script]"
    ),
)
@shared.group(
    "tuning",
    TuningFlags,
    click.option(
        "--tune",
        is_flag=True,
        help="Tune the weights on the input's references, and save the reranker.",
    ),
    click.option(
        "--train",
        multiple=True,
        type=shared.INPUT_FILE,
        help="With --tune: records for training the lexicon and language model features.",
    ),
    click.option(
        "--oracle",
        is_flag=True,
        help="Pick the hypotheses that best match the references, to show the upper bound.",
    ),
    click.option(
        "--metric",
        type=click.Choice(["rouge", "bleu"]),
        default="rouge",
        show_default=True,
        help="Metric that --tune and --oracle maximize.",
    ),
    shared.reference_option,
    click.option("--lowercase", is_flag=True, help="Ignore case in BLEU."),
    shared.seed_option,
)
@options.hardware_options
@shared.output_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    path: Path | None,
    mixing: MixFlags,
    tuning: TuningFlags,
    to: str,
    as_text: bool,
    runtime: Runtime,
) -> None:
    """Pick each output from the record's N-best list, by a weighted sum of features.

    The input comes from decode or translate with --nbest. With no tuned or given weights, it picks
    the hypothesis that is most similar to the others by chrF.
    """
    from ncls_cli.metrics.metric import MetricOptions
    from ncls_cli.rescoring import stages
    from ncls_cli.rescoring.features import ReverseModel
    from ncls_cli.rescoring.objective import Objective
    from ncls_cli.rescoring.reranker import Mix
    from ncls_cli.rescoring.selection import chosen_reranker, new_reranker

    tune, oracle = tuning.tune, tuning.oracle
    shared.only_with(tune, "--tune", "--train", "--seed")
    shared.only_with(tune or oracle, "--tune or --oracle", "--metric", "--reference", "--lowercase")
    shared.not_with(tune or oracle, "--tune or --oracle", "--weight")
    shared.not_with(oracle and not tune, "--oracle", "--reranker", "--reverse")
    source, file = input_source(files, skip_invalid), path or DEFAULT_FILE
    scoring = MetricOptions(language=mixing.target_lang, lowercase=tuning.lowercase)
    objective = Objective(tuning.metric, tuning.references, scoring)
    if oracle and not tune:  # tuning reports the oracle anyway
        write_results([stages.choose_oracle(source, objective, to)], to if as_text else None)
        return

    given = Mix(mixing.weights, mixing.reverse, mixing.source_lang, mixing.target_lang)
    reranker = new_reranker(file, given) if tune else chosen_reranker(path, given)
    mix = reranker.mix
    reverse_model = None
    if mix.reverse_model:
        way_back = Direction(mix.target_lang, mix.source_lang)
        reverse_model = ReverseModel(
            mix.reverse_model, open_models([None], runtime, options.ServiceFlags()), way_back
        )

    if tune:
        if tuning.train:
            stages.train_models(reranker, Source(tuning.train, skip_invalid), tuning.references[0])
        report = stages.tune(source, reranker, reverse_model, objective, tuning.seed)
        reranker.save(file)
        write_records([report])
        systems = ("first_best", "tuned", "oracle")
        print_table(["", tuning.metric], ([name, f"{report[name]:.2f}"] for name in systems))
        log.info("saved %s", file)
    else:
        windows = stages.rerank(source, reranker, reverse_model, to)
        write_results(windows, to if as_text else None)
    if reverse_model:
        reverse_model.tally.report()
