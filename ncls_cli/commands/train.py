import logging
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._process import reuse_freed_memory
from ncls_cli.commands._streams import input_source
from ncls_cli.lines import STDIN
from ncls_cli.text.vocabulary import UNITS
from ncls_cli.training.plan import Inputs, make_plan
from ncls_cli.training.presets import PRESETS, merge_tables, parse_assignment, resolve_settings
from ncls_cli.training.settings import Mode

log = logging.getLogger(__name__)

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(
    "train",
    epilog=shared.example(
        "ncls train --preset tiny --mode cls+ms --steps 30 --out runs/tiny examples/en2zh.jsonl"
    ),
)
@shared.input_options
@click.option("--mode", type=click.Choice(get_args(Mode)), help="What to learn.  [default: tncls]")
@click.option(
    "--mt-data", **shared.INPUT_FILES, help="Translation pairs (document, target) for cls+mt."
)
@click.option(
    "--valid", **shared.INPUT_FILES, help="Held-out records, to choose a checkpoint and stop early."
)
@click.option(
    "--out",
    type=_FOLDER,
    default="model",
    show_default=True,
    help="The model folder.",
)
@click.option("--overwrite", is_flag=True, help="Start afresh, and replace the folder's model.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="Named settings.  [default: base on a GPU, else small; with --init, adapt or finetune]",
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML file of settings, and of any other mix of tasks.",
)
@click.option("--init", metavar="MODEL", help="Fine-tune one of ours, or a Marian, BART or mBART.")
@click.option(
    "--init-embeddings",
    metavar="MODEL",
    help="Start from the tokenizer and embeddings of a multilingual encoder of the XLM-R family.",
)
@click.option(
    "--copy",
    is_flag=True,
    default=None,
    help="Favour copies and translations of the source's tokens, so that names survive.",
)
@click.option(
    "--lexicon",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="More translations for --copy: JSONL, CSV or TSV, with language codes as field names.",
)
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any other setting.")
@click.option("--steps", type=int, help="Updates in total, those of earlier runs included.")
@click.option("--minutes", type=float, help="A time budget, which the schedule fits itself to.")
@click.option("--seed", type=int, help="For the weights, the order of batches and dropout.")
@click.option("--share-decoder", is_flag=True, default=None, help="One decoder for all the tasks.")
@click.option("--source-field", metavar="F", help="[default: document]")
@click.option("--target-field", metavar="F", help="[default: target]")
@click.option("--summary-field", metavar="F", help="[default: summary]")
@shared.language("--source-lang", help="Recorded in the model.  [default: identified]")
@shared.language("--target-lang", help="The same, for the target.")
@click.option("--source-vocab", metavar="FILE", help="From ncls vocab.  [default: built here]")
@click.option("--target-vocab", metavar="FILE", help="The same, for the target.")
@click.option("--source-unit", type=click.Choice(UNITS), help="Of a vocabulary built here.")
@click.option("--target-unit", type=click.Choice(UNITS), help="The same, for the target.")
@click.option("--source-vocab-size", type=int, help="Of a vocabulary built here.")
@click.option("--target-vocab-size", type=int, help="The same, for the target.")
@click.option("--max-source-length", type=int, help="Tokens; a longer text is truncated.")
@click.option("--max-target-length", type=int, help="The same, for the target.")
@click.option("--optimizer", type=click.Choice(["adam", "muon"]))
@click.option("--learning-rate", type=float, help="At the schedule's peak.")
@click.option("--batch-tokens", type=int, help="Tokens on each side of a batch.")
@click.option("--accumulate", type=int, help="Batches in an update.")
@click.option("--valid-every", type=int, help="Updates between validations, each of which saves.")
@click.option("--save-every", type=int, help="Updates between further saves.")
@click.option("--valid-metric", type=click.Choice(["rouge", "loss"]), help="What picks the best.")
@click.option("--patience", type=int, help="Validations with no new best before stopping.")
@click.option(
    "--data-cache",
    type=_FOLDER,
    help="Where tokenised data is kept. Runs can share it.  [default: state/data in --out]",
)
@click.option("--tensorboard", type=_FOLDER, help="Write curves and sample outputs there.")
@shared.training_hardware_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    mt_data: tuple[str, ...],
    valid: tuple[str, ...],
    out: Path,
    overwrite: bool,
    config: Path | None,
    lexicon: tuple[str, ...],
    assignments: tuple[str, ...],
    data_cache: Path | None,
    tensorboard: Path | None,
    device: str,
    precision: str,
    **flags: Any,
) -> None:
    """Train a model, and write progress records to stdout. Run again, it resumes.

    Flags override the config file, which overrides the preset.

    \b
    tncls   document to target
    cls+ms  document to target and to summary, from one encoder pass
    cls+mt  document to target, in turn with the pairs of --mt-data
    ms      document to summary
    mt      translation pairs, document to target
    """
    from ncls_cli.commands._training_display import displaying
    from ncls_cli.model.hardware import choose_dtype
    from ncls_cli.reporting.tensorboard import Board
    from ncls_cli.training.ranks import join_ranks
    from ncls_cli.training.startup import Launch, default_preset, open_run

    flags["lexicon"] = list(lexicon) or None
    given = {name: value for name, value in flags.items() if value is not None}
    given = merge_tables([*map(parse_assignment, assignments), given])
    reuse_freed_memory()
    with join_ranks(device) as ranks:
        if not ranks.leads:
            logging.getLogger("ncls_cli").setLevel(logging.ERROR)  # rank 0 says it all
        dtype = choose_dtype(precision, ranks.device)
        launch = Launch(out, dtype, ranks, overwrite, skip_invalid, data_cache)
        preset, settings = resolve_settings(config, given, partial(default_preset, launch))
        plan = make_plan(settings, Inputs(files, valid, mt_data))
        if ranks.count == 1 and any(STDIN in task.data for task in plan.tasks.values()):
            input_source(files, skip_invalid)
        board = Board(tensorboard) if tensorboard and ranks.leads else None
        log.info("preset %s", preset)
        launch = replace(launch, preset=preset)
        with open_run(settings, plan, launch) as run, displaying(run, board) as display:
            signal_number = run.train(display)
    if signal_number:
        sys.exit(128 + signal_number)
