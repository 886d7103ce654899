"""The one reader of `-m`: from a name to a generator, which is loaded once."""

import logging
import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ncls_cli.backends.cache import Cache
from ncls_cli.backends.generator import Generator
from ncls_cli.backends.local import LocalGenerator
from ncls_cli.backends.names import OPUS_MT, STARTER, is_service, locate, version_of
from ncls_cli.backends.settings import Connection, Runtime
from ncls_cli.errors import require
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import Script

log = logging.getLogger(__name__)


@dataclass
class Models:
    """Those of one command, or of one Python object. Each is opened when it is first asked for."""

    runtime: Runtime = field(default_factory=Runtime)
    connection: Connection = field(default_factory=Connection)
    cache: Cache | None = None
    opened: dict[str, Generator] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.version = cache(version_of)  # it reads all of a model's files

    def open(self, name: str) -> Generator:
        if name not in self.opened:
            if is_service(name):
                from ncls_cli.backends.services import open_service

                self.opened[name] = open_service(name, self.connection, self.runtime.batch_size)
            else:
                place = locate(name)  # torch takes seconds, so a mistyped name is refused first
                from ncls_cli.backends.loading import load_local

                self.opened[name] = load_local(place, self.runtime)
        return self.opened[name]

    def open_local(self, name: str) -> LocalGenerator:
        locate(name)
        generator = self.open(name)
        assert isinstance(generator, LocalGenerator)
        return generator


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


def for_opus_mt(direction: Direction) -> Direction:
    """It has few pairs without English, so spaced text is taken for English wherever it can be."""
    plain = direction.by_script()
    return plain if direction.script == Script.SPACED and plain.source else direction


def default_translator(direction: Direction) -> str:
    source = for_opus_mt(direction).source
    require(source is not None, "give --source-lang, so that the OPUS-MT model can be chosen")
    return f"{OPUS_MT}-{base_language(source or '')}-{base_language(direction.target)}"
