"""Translating documents segment by segment, with any generator, and through the cache."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

from ncls_cli.backends.cache import Cache
from ncls_cli.backends.generator import Generator
from ncls_cli.backends.names import is_service, version_of
from ncls_cli.backends.request import Request
from ncls_cli.backends.resolver import default_translator, open_generator
from ncls_cli.errors import NclsError
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.languages import is_simplified
from ncls_cli.text.script import choose_script
from ncls_cli.text.words import has_words

log = logging.getLogger(__name__)


@dataclass
class Translator:
    """A model is opened only when a text needs it."""

    model: str | None
    request: Request
    search: SearchOptions
    cache: Cache | None = None
    _opened: dict[str, tuple[Generator, str]] = field(default_factory=dict)  # by script
    _unchanged: int = 0
    _failed: int = 0

    def translate(self, documents: Sequence[list[str]]) -> Iterator[list[str] | None]:
        """Each document's segments, translated. None where --skip-invalid passed over one.

        The whole document decides the direction, since one sentence may be only a Latin name.
        A failure is raised after the documents that were finished before it.
        """
        language = self.request.source_lang
        scripts = [choose_script(language, "\n".join(each)) for each in documents]
        wanted: dict[str, dict[str, None]] = defaultdict(dict)  # by script
        for segments, script in zip(documents, scripts, strict=True):
            if not language and script == "zh" and is_simplified(self.request.target_lang or ""):
                self._unchanged += 1
            else:
                wanted[script] |= dict.fromkeys(filter(has_words, map(str.strip, segments)))
        made: dict[str, dict[str, str]] = defaultdict(dict)
        failure = None
        try:
            for script in filter(wanted.get, wanted):
                for translations in self._translate(list(wanted[script]), script):
                    made[script] |= translations
        except NclsError as error:
            failure = error
        for segments, script in zip(documents, scripts, strict=True):
            segments = [segment.strip() for segment in segments]
            if all(each in made[script] for each in segments if each in wanted[script]):
                yield [made[script].get(segment, segment) for segment in segments]
            elif failure:
                raise failure
            else:
                self._failed += 1
                yield None

    def report_losses(self) -> None:
        for generator, _ in self._opened.values():
            generator.report_losses()
        if self._unchanged:
            message = "texts left as they were, being Chinese already (or give --source-lang): %d"
            log.warning(message, self._unchanged)
        if self._failed:
            log.warning("records skipped for want of a translation: %d", self._failed)

    def _translate(self, segments: list[str], script: str) -> Iterator[dict[str, str]]:
        if script not in self._opened:
            self._opened[script] = self._open(script)
        generator, setup = self._opened[script]
        found = self.cache.get(setup, segments) if self.cache else {}
        yield found
        missing = [segment for segment in segments if segment not in found]
        for finished in generator.generate(missing, self.search):
            fresh = {missing[i]: best.text.replace("\n", " ") for i, (best, *_) in finished.items()}
            if self.cache:
                self.cache.put(setup, fresh)
            yield fresh

    def _open(self, script: str) -> tuple[Generator, str]:
        """The generator, and for the cache all that decides what it writes."""
        request = replace(self.request, task="mt", script=script)
        name = self.model or default_translator(request)
        generator = open_generator(name, request, allow_services=True)
        if is_service(name) and self.search != SearchOptions():
            log.warning("search flags are for local models, and do nothing to a service")
        if not self.cache:
            return generator, ""
        setup = [*request.direction(), request.prompt]
        if is_service(name):
            return generator, json.dumps([*setup, name, request.base_url])
        search = {key: value for key, value in asdict(self.search).items() if value is not None}
        return generator, json.dumps([*setup, version_of(name), request.precision, search])
