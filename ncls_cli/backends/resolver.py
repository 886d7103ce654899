"""The one reader of `-m`: from a name to a generator."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from ncls_cli.backends.generator import Generator
from ncls_cli.backends.tasks import TaskChooser
from ncls_cli.errors import NclsError

log = logging.getLogger(__name__)

STARTER = "starter"
STARTER_FOLDER = Path(__file__).parent.parent / STARTER


@dataclass(frozen=True)
class Request:
    """What is wanted of a model, and how to run it."""

    task: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    checkpoint: str | None = None
    device: str = "auto"
    precision: str = "auto"
    batch_size: int | None = None


def default_summarizer() -> str:
    """$NCLS_MODEL, then ./model, then starter. Says which."""
    if name := os.environ.get("NCLS_MODEL"):
        log.info("using %s, from $NCLS_MODEL", name)
        return name
    if Path("model").is_dir():
        log.info("using ./model")
        return "model"
    log.warning(
        "using starter, a small model that knows only computer-science abstracts. For general "
        "text, train your own (ncls train), or pipe ncls lexrank into a translator"
    )
    return STARTER


def find_folder(name: str) -> Path:
    if name == STARTER:
        return STARTER_FOLDER
    if not Path(name).is_dir():
        raise NclsError(
            f'there is no model "{name}"; -m takes a folder from ncls train, or starter'
        )
    return Path(name)


def open_generator(name: str, request: Request) -> Generator:
    folder = find_folder(name)

    # Importing torch takes seconds, so a mistyped name is refused first.
    from ncls_cli.backends.core import CoreGenerator
    from ncls_cli.model.folder import load_model
    from ncls_cli.model.hardware import choose_device, choose_dtype

    device = choose_device(request.device)
    model = load_model(folder, request.checkpoint)
    model.network.to(device, choose_dtype(request.precision, device))
    chooser = TaskChooser(model.config, request.task, request.source_lang, request.target_lang)
    return CoreGenerator(model, chooser, request.batch_size)
