"""One model's hypotheses for one route, as --cache keeps them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

from ncls_cli.backends.generator import Hypothesis
from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_service
from ncls_cli.backends.routing import Route
from ncls_cli.search.options import SearchOptions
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
        found = self.models.cache.get(self._setup, texts)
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
        self.models.cache.put(self._setup, rows)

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
    def _setup(self) -> str:
        """All but the text that decides what is written. Changing it voids old caches."""
        models, job, direction = self.models, self.route.job, self.route.job.direction
        setup: list[object] = [direction.source, direction.target, job.prompt]
        if self.nbest:
            setup.append(self.nbest)
        if not job.by_segment:
            named = direction.source_lang, direction.target_lang
            setup.append([job.task, *named, job.length, models.runtime.checkpoint])
        if job.glossary and models.open(self.name).reads_terms(self.route):
            setup.append({"glossary": job.glossary.digest})
        if is_service(self.name):
            if request := models.connection.request:
                setup.append({"request": json.dumps(request, sort_keys=True)})
            return json.dumps([*setup, self.name, models.connection.base_url])
        search = {key: value for key, value in asdict(self.search).items() if value is not None}
        return json.dumps([*setup, models.version(self.name), models.runtime.precision, search])
