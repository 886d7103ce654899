"""The one reader of `-m`: from a name to a generator."""

import logging
import os
from pathlib import Path

from ncls_cli.backends.generator import Generator, LocalGenerator
from ncls_cli.backends.names import OPUS_MT, STARTER, is_service, locate
from ncls_cli.backends.request import Request
from ncls_cli.errors import require
from ncls_cli.text.languages import base_language

log = logging.getLogger(__name__)


def default_summarizer() -> str:
    """$NCLS_MODEL, then ./model, then starter. Says which."""
    if name := os.environ.get("NCLS_MODEL"):
        log.info("using %s, from $NCLS_MODEL", name)
        return name
    if Path("model").is_dir():
        log.info("using ./model")
        return "model"
    log.warning(
        "using starter, a small model that knows only computer-science abstracts. "
        "For general text, try: ncls lexrank -n 3 | ncls translate"
    )
    return STARTER


def default_translator(request: Request) -> str:
    source, target = request.direction()
    require(source is not None, "give --source-lang, so that the OPUS-MT model can be chosen")
    name = f"{OPUS_MT}-{base_language(source or '')}-{base_language(target)}"
    log.info("using %s", name)
    return name


def open_generator(name: str, request: Request) -> Generator:
    if is_service(name):
        from ncls_cli.backends.services import open_service

        return open_service(name, request)
    return open_model(name, request)


def open_model(name: str, request: Request) -> LocalGenerator:
    locate(name)  # importing torch takes seconds, so a mistyped name is refused first
    from ncls_cli.backends.local import open_local

    return open_local(name, request)
