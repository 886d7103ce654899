import logging
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from ncls_cli.commands import _model_options as options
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
@click.option(
    "--mode",
    type=click.Choice(get_args(Mode)),
    help="Tasks to train, from the list above.  [default: tncls]",
)
@click.option(
    "--mt-data",
    **shared.INPUT_FILES,
    help="Translation pairs for --mode cls+mt, in the fields document and target.",
)
@click.option(
    "--valid",
    **shared.INPUT_FILES,
    help="Validation records, used to choose the best checkpoint and to stop early.",
)
@click.option(
    "--out",
    type=_FOLDER,
    default="model",
    show_default=True,
    help="Folder to save the model in.",
)
@click.option(
    "--overwrite",
    is_flag=True,
    help="Start a new run instead of resuming, and replace the model in --out.",
)
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="Model size and training settings to start from.  "
    "[default: base on a GPU, else small; with --init, adapt or finetune]",
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="TOML file of settings. It can also define your own mix of tasks.",
)
@click.option(
    "--init",
    metavar="MODEL",
    help="Fine-tune this model: starter, a folder from ncls train, or a Marian, BART, mBART or "
    "NLLB checkpoint.",
)
@click.option(
    "--init-embeddings",
    metavar="MODEL",
    help="Start from the tokenizer and embeddings of a multilingual encoder of the XLM-R family.",
)
@click.option(
    "--copy",
    is_flag=True,
    default=None,
    help="Add a copy mechanism, which favours source tokens and their translations and so helps to "
    "keep names.",
)
@click.option(
    "--lexicon",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="Extra word translations for --copy: JSONL, CSV or TSV, with language codes as field "
    "names.",
)
@click.option(
    "--hints",
    is_flag=True,
    default=None,
    help="Teach the model to read the translations of numbers, dates, names and glossary terms "
    "beside them in its input.",
)
@click.option(
    "--glossary",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="Terms to practise --hints on: JSONL, CSV or TSV, with language codes as field names.",
)
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change any other setting, such as dropout=0.1. Can be repeated.",
)
@click.option(
    "--steps", type=int, help="Total number of updates, including those made before resuming."
)
@click.option(
    "--minutes", type=float, help="Train for this long. The learning rate schedule adapts to it."
)
@click.option(
    "--seed", type=int, help="Random seed for the initial weights, the batch order and dropout."
)
@click.option(
    "--share-decoder",
    is_flag=True,
    default=None,
    help="Use one decoder for all tasks, instead of one each.",
)
@click.option(
    "--source-field", metavar="FIELD", help="Field that holds the input text.  [default: document]"
)
@click.option(
    "--target-field",
    metavar="FIELD",
    help="Field that holds the text in the other language.  [default: target]",
)
@click.option(
    "--summary-field",
    metavar="FIELD",
    help="Field that holds the same-language summary.  [default: summary]",
)
@shared.language("--source-lang", help="Language of the input texts.  [default: detected]")
@shared.language("--target-lang", help="Language of the targets.  [default: detected]")
@click.option(
    "--source-vocab",
    metavar="FILE",
    help="Source vocabulary, from ncls vocab.  [default: built from the training data]",
)
@click.option(
    "--target-vocab",
    metavar="FILE",
    help="Target vocabulary, from ncls vocab.  [default: built from the training data]",
)
@click.option(
    "--source-unit", type=click.Choice(UNITS), help="Kind of token in the source vocabulary."
)
@click.option(
    "--target-unit", type=click.Choice(UNITS), help="Kind of token in the target vocabulary."
)
@click.option("--source-vocab-size", type=int, help="Maximum size of the source vocabulary.")
@click.option("--target-vocab-size", type=int, help="Maximum size of the target vocabulary.")
@click.option(
    "--max-source-length",
    type=int,
    help="Truncate inputs to this many tokens. Longer translation pairs are skipped.",
)
@click.option(
    "--max-target-length",
    type=int,
    help="Truncate targets to this many tokens. Longer translation pairs are skipped.",
)
@click.option("--optimizer", type=click.Choice(["adam", "muon"]), help="Optimizer to use.")
@click.option("--learning-rate", type=float, help="Peak learning rate.")
@click.option(
    "--batch-tokens",
    type=int,
    help="Batch size: the maximum number of source tokens, and of target tokens.",
)
@click.option(
    "--accumulate", type=int, help="Accumulate gradients over this many batches per update."
)
@click.option(
    "--valid-every", type=int, help="Validate and save a checkpoint after this many updates."
)
@click.option("--save-every", type=int, help="Also save a checkpoint after this many updates.")
@click.option(
    "--valid-metric",
    type=click.Choice(["rouge", "loss"]),
    help="Metric that chooses the best checkpoint.",
)
@click.option(
    "--patience",
    type=int,
    help="Stop after this many validations without improvement. 0 never stops early.",
)
@click.option(
    "--data-cache",
    type=_FOLDER,
    help="Keep the tokenised data in this folder, which runs can share.  "
    "[default: state/data in --out, deleted when the run stops]",
)
@click.option(
    "--tensorboard",
    type=_FOLDER,
    help="Write TensorBoard curves and sample outputs to this folder.",
)
@options.device_option
@options.float_precision_option
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    mt_data: tuple[str, ...],
    valid: tuple[str, ...],
    out: Path,
    overwrite: bool,
    config: Path | None,
    lexicon: tuple[str, ...],
    glossary: tuple[str, ...],
    assignments: tuple[str, ...],
    data_cache: Path | None,
    tensorboard: Path | None,
    device: str,
    precision: str,
    **flags: Any,
) -> None:
    """Train a model, and write progress records to stdout.

    Run the same command again to resume. Flags override the --config file, which overrides the
    preset. Settings that show no default here take the preset's.

    Training records have a "document", and a "target" (its summary in the other language) or a
    "summary" (in the same language) or both. --mode says what to learn from them:

    \b
    tncls   cross-lingual summarization: document to target
    cls+ms  the same, together with document to summary
    cls+mt  the same, alternating with the translation pairs of --mt-data
    ms      monolingual summarization: document to summary
    mt      machine translation: document to target, which is its translation
    """
    from ncls_cli.commands._training_display import displaying
    from ncls_cli.reporting.tensorboard import Board
    from ncls_cli.training.ranks import join_ranks
    from ncls_cli.training.startup import Launch, default_preset, open_run

    flags["lexicon"] = list(lexicon) or None
    flags["glossary"] = list(glossary) or None
    given = {name: value for name, value in flags.items() if value is not None}
    given = merge_tables([*map(parse_assignment, assignments), given])
    reuse_freed_memory()
    with join_ranks(device) as ranks:
        if not ranks.leads:
            logging.getLogger("ncls_cli").setLevel(logging.ERROR)  # only rank 0 reports progress
        launch = Launch(out, precision, ranks, overwrite, skip_invalid, data_cache)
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
