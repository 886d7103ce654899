"""The one reader of `-m`: from a name to a generator, which is loaded once."""

import logging
import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ncls_cli.backends.generator import Generator
from ncls_cli.backends.local import LocalGenerator
from ncls_cli.backends.names import (
    OPUS_MT,
    STARTER,
    is_endpoint,
    is_service,
    locate,
    pinned,
    version_of,
)
from ncls_cli.backends.result_cache import Cache
from ncls_cli.backends.settings import Connection, Runtime
from ncls_cli.errors import NclsError, NoTranslator, require
from ncls_cli.model.pretrained.downloads import Presence, presence
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import base_language, language_name

if TYPE_CHECKING:
    from ncls_cli.backends.encoder import Encoder

log = logging.getLogger(__name__)


@dataclass
class Models:
    """Those of one command, or of one Python object. Each is opened when it is first asked for."""

    runtime: Runtime = field(default_factory=Runtime)
    connection: Connection = field(default_factory=Connection)
    cache: Cache | None = None
    opened: dict[str, Generator] = field(default_factory=dict)
    falls_back_on_starter: bool = False  # where the default translator cannot be downloaded

    def __post_init__(self) -> None:
        self.version = cache(version_of)  # it reads all of a model's files
        self.pinned = cache(pinned)  # once it is open, so that it names the commit that ran
        self._presence = cache(presence)
        self._translators: dict[str, str] = {}
        self._encoders: dict[tuple[str, int | None], Encoder] = {}

    def open(self, name: str) -> Generator:
        if name not in self.opened:
            if is_service(name):
                from ncls_cli.backends.services import open_service

                self._refuse_shared_address(name)
                self.opened[name] = open_service(name, self.connection, self.runtime.batch_size)
            else:
                place = locate(name)
                from ncls_cli.backends.loading import load_local

                self.opened[name] = load_local(place, self.runtime)
        return self.opened[name]

    def _refuse_shared_address(self, name: str) -> None:
        """One of the two services would be sent the other's key."""
        schemes = {each.partition(":")[0] for each in (name, *self.opened) if is_endpoint(each)}
        require(
            len(schemes) < 2 or not (self.connection.base_url or self.connection.api_key),
            "base_url and api_key can only be used with one service, either google or openai:MODEL",
        )

    def default_translator(self, direction: Direction) -> str:
        """OPUS-MT for the direction. It says which, the first time."""
        source = direction.source
        require(source is not None, "give --source-lang, so that the OPUS-MT model can be chosen")
        pair = base_language(source or ""), base_language(direction.target)
        best = f"{OPUS_MT}-{pair[0]}-{pair[1]}"
        if best not in self._translators:
            is_usual = set(pair) == {"en", "zh"}
            if not is_usual and self._presence(best) is Presence.ABSENT:
                raise NoTranslator(
                    f"OPUS-MT has no model from {language_name(pair[0])} to "
                    f"{language_name(pair[1])}; name another translator, such as "
                    "facebook/nllb-200-distilled-600M or openai:MODEL"
                )
            if self.falls_back_on_starter and self._presence(best) is not Presence.THERE:
                if not is_usual:
                    raise NoTranslator(
                        f"{best} cannot be downloaded, and starter does not translate from "
                        f"{language_name(pair[0])} to {language_name(pair[1])}"
                    )
                message = "%s cannot be downloaded, so the translator is starter, the bundled model"
                log.warning(message, best)
                self._translators[best] = STARTER
            else:
                log.info("translating with %s", best)
                self._translators[best] = best
        return self._translators[best]

    def open_summarizer(self, name: str) -> Generator:
        if is_service(name) and not name.startswith("openai:"):
            raise NclsError(f'"{name}" is a service that only translates, and cannot summarize')
        return self.open(name)

    def open_sequence_to_sequence(self, name: str) -> LocalGenerator:
        locate(name)
        if not isinstance(generator := self.open(name), LocalGenerator):
            raise NclsError(
                f"{name} is a chat model, but a sequence-to-sequence model is needed here"
            )
        return generator

    def open_encoder(self, name: str, layers: int | None = None) -> "Encoder":
        if (name, layers) not in self._encoders:
            place, runtime = locate(name), self.runtime
            from ncls_cli.backends.encoder import Encoder

            self._encoders[name, layers] = Encoder(place, runtime.device, runtime.precision, layers)
        return self._encoders[name, layers]

    def report_usage(self) -> None:
        for name, generator in self.opened.items():
            if any(usage := generator.usage()):
                log.info("%s: %d prompt tokens and %d completion tokens", name, *usage)


def default_summarizer() -> str:
    """$NCLS_MODEL, then ./model, then starter. Says which."""
    if name := os.environ.get("NCLS_MODEL"):
        if is_service(name):
            raise NclsError(
                "$NCLS_MODEL cannot name a service, so that text is never sent out by accident; "
                "give the service with -m"
            )
        log.info("using %s, from $NCLS_MODEL", name)
        return name
    if Path("model").is_dir():
        log.info("using ./model")
        return "model"
    log.warning(
        "using starter, a small model that writes a headline and can get facts wrong. "
        "For a longer summary, try: ncls summarize"
    )
    return STARTER
