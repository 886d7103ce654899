import logging
from pathlib import Path

import click

from ncls_cli.backends.names import is_our_folder, locate
from ncls_cli.backends.routing import find_route, trained_capabilities, why_no_route
from ncls_cli.backends.settings import Job
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.errors import BadSetting, require
from ncls_cli.files import new_folder
from ncls_cli.model.folder import load_config, open_folder
from ncls_cli.text.direction import Direction

log = logging.getLogger(__name__)


@click.command("export", epilog=shared.example("ncls export -m model --out exported"))
@click.option(
    "-m",
    "--model",
    default="model",
    show_default=True,
    help="A model folder written by ncls train.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder to write. It must be new or empty.",
)
@options.task_option
@shared.language("--source-lang", help="Choose the task by its source language.")
@shared.language("--target-lang", help="Choose the task by its target language.")
@options.checkpoint_option
def command(
    model: str,
    out: Path,
    task: str | None,
    source_lang: str | None,
    target_lang: str | None,
    checkpoint: str | None,
) -> None:
    """Write a fine-tuned Marian, BART, mBART or NLLB model in transformers' format.

    The folder holds one task, with its tokenizer and its generation settings.
    """
    place = locate(model)
    require(
        is_our_folder(place),
        f"{model} was not written by ncls train, so there is nothing to export",
    )
    require(
        not (out.exists() and any(out.iterdir())),
        f"{out} is not empty; choose another folder with --out",
    )
    from ncls_cli.model.pretrained.export import check_exportable, export_model
    from ncls_cli.model.storage import load_model

    check_exportable(load_config(Path(place)))
    loaded = load_model(open_folder(Path(place), checkpoint))
    capabilities = trained_capabilities(loaded.config)
    job = Job(task, Direction(source_lang, target_lang))
    if not (route := find_route(capabilities, job)):
        raise BadSetting(why_no_route(model, capabilities, job))
    chosen = loaded.config.tasks[route.capability.name]
    with new_folder(out) as partial:
        export_model(loaded, chosen, partial)
    log.info("wrote %s: %s, %s to %s", out, chosen.kind, chosen.source_lang, chosen.target_lang)
