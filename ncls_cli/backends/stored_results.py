"""One model's hypotheses for one route, as --cache keeps them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from ncls_cli.backends.generator import Hypothesis
from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_endpoint, is_service, locate
from ncls_cli.backends.result_cache import Cache, digest
from ncls_cli.backends.routing import Route
from ncls_cli.model.folder import checkpoint_path
from ncls_cli.search.options import SearchOptions
from ncls_cli.store import files_digests
from ncls_cli.warnings import TextWarning


@dataclass
class StoredResults:
    models: Models
    name: str
    route: Route
    search: SearchOptions
    nbest: int | None

    def recall(self, texts: Iterable[str]) -> dict[str, list[Hypothesis]]:
        """Those of the texts that the cache has, with their hypotheses."""
        if self.models.cache is None:
            return {}
        wanted, found = list(texts), dict[str, str]()
        for setup in self._setups:
            found |= self._cache.get(setup, [text for text in wanted if text not in found])
        return {text: self._read(stored) for text, stored in found.items()}

    def remember(self, lists: Mapping[str, list[Hypothesis]]) -> None:
        if self.models.cache is None:
            return
        # A translation is stored without its warnings, so one that has any is made again.
        rows = {
            text: self._written(found)
            for text, found in lists.items()
            if not (self.route.job.by_segment and found[0].warnings)
        }
        self._cache.put(self._setups[0], rows)
        if self.name.startswith("cmd:"):
            # A file that the program itself writes to does not make it another program.
            self._cache.set_once(self._program_state(), self._program)

    @property
    def _keeps_lists(self) -> bool:
        return bool(self.nbest) or not self.route.job.by_segment

    def _read(self, stored: str) -> list[Hypothesis]:
        if not self._keeps_lists:
            return [Hypothesis(stored)]
        hypotheses = []
        for fields in json.loads(stored):
            warnings = tuple(TextWarning(*each) for each in fields.pop("warnings", ()))
            hypotheses.append(Hypothesis(**fields, warnings=warnings))
        return hypotheses

    def _written(self, found: list[Hypothesis]) -> str:
        if not self._keeps_lists:
            return found[0].text
        listed = []
        for each in found:
            fields = {key: getattr(each, key) for key in ("text", "score", "features", "cost")}
            if not self.route.job.by_segment:
                fields["warnings"] = [(w.kind, w.detail, w.counted) for w in each.warnings]
            listed.append(fields)
        return json.dumps(listed)

    @cached_property
    def _setups(self) -> list[str]:
        """All but the text that decides what is written. New results go under the first."""
        cache, models = self._cache, self.models
        if is_endpoint(self.name):
            return [self._setup(self.name, self._address())]
        if is_service(self.name):
            as_asked = self._setup(self.name, models.connection.base_url)
            as_run = self._setup(self.name, self._program)
        else:
            version = models.version(self.name)
            search = {key: value for key, value in asdict(self.search).items() if value is not None}
            as_asked = self._setup(version, models.runtime.precision, search)
            as_run = self._setup(version, self._how_it_runs(), search)
        # Entries of ncls 0.1 say only what was asked for. They answer for whatever first runs
        # under that name, and not for anything that takes its place later.
        owner = digest(as_run)
        return [as_run, as_asked] if cache.set_once(as_asked, owner) == owner else [as_run]

    def _setup(self, *model: object) -> str:
        """Changing this voids old caches."""
        models, job, direction = self.models, self.route.job, self.route.job.direction
        setup: list[object] = [direction.source, direction.target, job.prompt]
        if self.nbest:
            setup.append(self.nbest)
        if not job.by_segment:
            named = direction.source_lang, direction.target_lang
            setup.append([job.task, *named, job.length, models.runtime.checkpoint])
        if job.glossary and models.open(self.name).reads_terms(self.route):
            setup.append({"glossary": job.glossary.digest})
        if not (job.keeps_facts or is_service(self.name)):
            setup.append("unconstrained")
        if is_service(self.name):
            if request := models.connection.request:
                setup.append({"request": json.dumps(request, sort_keys=True)})
            if context := models.connection.context:
                setup.append({"context": context})
        return json.dumps([*setup, *model])

    def _address(self) -> str | None:
        given = self.models.connection.base_url
        if given or self.name == "google":
            return given
        from ncls_cli.backends.services.access import OPENAI_URL, openai_home

        return None if openai_home() == OPENAI_URL else openai_home()

    def _how_it_runs(self) -> list[str]:
        """With the files that a model's version does not cover."""
        folder, runtime = Path(locate(self.name)), self.models.runtime
        files = [folder / "chat_template.jinja"]
        if runtime.checkpoint:
            files.append(checkpoint_path(folder, runtime.checkpoint))
        return [self.models.open(self.name).arithmetic, *files_digests(files)]

    @cached_property
    def _program(self) -> str:
        """Names the program of a cmd:, as it was when this work began."""
        state = self._program_state()
        return self._cache.set_once(state, state)

    def _program_state(self) -> str:
        from ncls_cli.backends.services.program import program_files

        return digest(json.dumps([self.name, files_digests(program_files(self.name))]))

    @property
    def _cache(self) -> Cache:
        assert self.models.cache
        return self.models.cache
