"""The settings of a `Scorer`, as `score` and `report` take them."""

from typing import TYPE_CHECKING

import click

from ncls_cli.commands import _options as shared
from ncls_cli.metrics import METRICS
from ncls_cli.metrics.rouge_tokens import CONVENTIONS

if TYPE_CHECKING:
    from ncls_cli.metrics.scoring import Scorer

scoring_options = shared.together(
    click.option(
        "--field", metavar="F", default="output", show_default=True, help="Field to score."
    ),
    shared.reference_option,
    click.option(
        "--metric",
        "metrics",
        type=click.Choice(list(METRICS)),
        multiple=True,
        default=["rouge"],
        show_default=True,
        help="Repeat it for several.",
    ),
    click.option(
        "--convention",
        type=click.Choice(CONVENTIONS),
        default="standard",
        show_default=True,
        help="ROUGE's tokens and sentences. paper is that of Zhu et al. 2019.",
    ),
    shared.language_option,
    click.option("--lowercase", is_flag=True, help="Ignore case in BLEU, chrF and NIST."),
    click.option(
        "--realign", is_flag=True, help="First recut the output to the reference's segments."
    ),
    click.option(
        "--resamples",
        "samples",
        type=click.IntRange(1, 1_000_000),
        default=1000,
        show_default=True,
        help="Bootstrap resamples.",
    ),
    shared.seed_option,
)


def scorer_from_flags() -> "Scorer":
    from ncls_cli.metrics.metric import MetricOptions  # --help starts without numpy
    from ncls_cli.metrics.scoring import Scorer

    return shared.from_flags(Scorer, options=shared.from_flags(MetricOptions))
