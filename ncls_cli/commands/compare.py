import logging
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import click

from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._process import exit_when_told_to
from ncls_cli.commands._score_display import print_scores
from ncls_cli.commands._scoring_options import ScoringFlags, make_scorer, scoring_options
from ncls_cli.comparing.experiment import EXAMPLE, Command, Experiment, read_experiment
from ncls_cli.records import write_records
from ncls_cli.reporting.tables import Table

log = logging.getLogger(__name__)

_WRITE_NO_OUTPUTS = ("compare", "export", "report", "stats", "train", "vocab")


def _show_example(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        click.echo(EXAMPLE.read_text("utf-8"), nl=False)
        context.exit()


@click.command(
    "compare",
    epilog=shared.example(
        "ncls compare examples/comparison.toml --out runs/comparison\n"
        "  ncls compare --example > experiment.toml"
    ),
)
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Folder for the outputs, scores, tables and reports.",
)
@click.option(
    "--example",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_example,
    help="Print an example FILE, and exit.",
)
def command(file: Path, out: Path) -> None:
    """Run the systems in a TOML file on its test sets, and compare their scores.

    For each test set it writes every system's outputs, the scores with their signatures, a LaTeX
    table and an HTML report. A second run does only what is missing or has changed.
    """
    experiment, out = read_experiment(file), out.absolute()
    exit_when_told_to()
    with chdir(file.parent):
        for test in experiment.tests:
            for name, system in experiment.systems_for(test).items():
                with _blaming(f'{file}: in the system "{name}"'):
                    for step in system.commands(test):
                        _check_step(step)
        with _blaming(f'{file}: in "score"'):
            scoring = _scored.make_context("score", experiment.score_options)
        with scoring:
            scoring.obj = experiment, out
            _scored.invoke(scoring)
    log.info("the results are in %s", out)


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        raise click.UsageError(f"{place}: {error.format_message()}") from None


def _check_step(step: Command) -> None:
    """A mistyped option should stop the run now, and not after the systems before it."""
    root, (name, *arguments) = click.get_current_context().find_root(), step
    assert isinstance(root.command, click.Group)
    if (found := root.command.get_command(root, name)) is None:
        raise click.UsageError(f'"{name}" is not a command of ncls')
    if name in _WRITE_NO_OUTPUTS:
        raise click.UsageError(f"ncls {name} writes no outputs to score")
    with found.make_context(name, arguments, help_option_names=[]) as parsed:
        if parsed.params.get("as_text"):
            raise click.UsageError("leave out --text, because records are needed for scoring")


@click.command(add_help_option=False)
@scoring_options
@options.service_options
@options.hardware_options
def _scored(scoring: ScoringFlags, service: options.ServiceFlags, runtime: Runtime) -> None:
    """The rest of the command, once the file's options of `score` are parsed."""
    from ncls_cli.comparing.running import run_experiment

    experiment: Experiment
    experiment, out = click.get_current_context().obj
    scorer = make_scorer(scoring, service, runtime)
    for results in run_experiment(experiment, scorer, out):
        write_records(results)
        log.info("\n%s", results[0]["test"])
        print_scores(Table(results, scorer.labels))
