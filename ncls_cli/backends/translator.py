"""Translating documents segment by segment, with any generator, and through the cache."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain

from ncls_cli.backends.cache import Cache
from ncls_cli.backends.generator import Generator, Hypothesis, distinct
from ncls_cli.backends.names import is_service, version_of
from ncls_cli.backends.pieces import cut_to_fit, rejoin
from ncls_cli.backends.request import Request
from ncls_cli.backends.resolver import default_translator, open_generator
from ncls_cli.errors import NclsError
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.records import Text, join_segments
from ncls_cli.text.languages import is_simplified
from ncls_cli.text.script import Script, choose_script
from ncls_cli.text.sentences import as_segments
from ncls_cli.text.words import has_words

log = logging.getLogger(__name__)


Segment = tuple[str, bool]  # a text, and whether the sentence splitter made it
Lists = dict[str, list[Hypothesis]]  # by text


@dataclass
class Translator:
    """A model is opened only when a text needs it."""

    model: str | None
    request: Request
    search: SearchOptions
    cache: Cache | None = None
    nbest: int | None = None  # without it, the cache keeps texts and no scores
    _opened: dict[str, tuple[Generator, str]] = field(default_factory=dict)  # by script
    _unchanged: int = 0
    _failed: int = 0
    _cut: int = 0

    def translate(self, texts: Sequence[Text]) -> Iterator[list[str] | None]:
        for lists in self.alternatives(texts):
            yield None if lists is None else [best.text for best, *_ in lists]

    def alternatives(self, texts: Sequence[Text]) -> Iterator[list[list[Hypothesis]] | None]:
        """For each text, a list for each segment. None where --skip-invalid passed over one.

        The whole text decides the direction, since one sentence may be only a Latin name.
        A failure is raised after the texts that were finished before it.
        """
        language = self.request.source_lang
        documents = [[(s.strip(), isinstance(t, str)) for s in as_segments(t)] for t in texts]
        scripts = [choose_script(language, join_segments(text)) for text in texts]
        wanted: dict[str, dict[Segment, None]] = defaultdict(dict)  # by script
        for segments, script in zip(documents, scripts, strict=True):
            if (
                not language
                and script == Script.HAN
                and is_simplified(self.request.target_lang or "")
            ):
                self._unchanged += 1
            else:
                wanted[script] |= {each: None for each in segments if has_words(each[0])}
        made: dict[str, dict[Segment, list[Hypothesis]]] = defaultdict(dict)
        failure = None
        try:
            for script in filter(wanted.get, wanted):
                self._translate(wanted[script], script, made[script])
        except NclsError as error:
            failure = error
        for segments, script in zip(documents, scripts, strict=True):
            if all(each in made[script] for each in segments if each in wanted[script]):
                yield [made[script].get(each) or [Hypothesis(each[0])] for each in segments]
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
        if self._cut:
            log.warning("long segments that were translated in pieces: %d", self._cut)
        if self._failed:
            log.warning("records skipped for want of a translation: %d", self._failed)
        self._unchanged = self._cut = self._failed = 0

    def _translate(
        self, segments: Iterable[Segment], script: Script, made: dict[Segment, list[Hypothesis]]
    ) -> None:
        """Fills `made` with all that is finished, even if the rest fails."""
        if script not in self._opened:
            self._opened[script] = self._open(script)
        generator, setup = self._opened[script]
        local = not is_service(self.model or "")
        pieces = {
            (text, is_sentence): cut_to_fit(text, generator.fits, is_sentence and local)
            for text, is_sentence in segments
        }
        self._cut += sum(len(each) > 1 for each in pieces.values())
        texts = dict.fromkeys(chain.from_iterable(pieces.values()))
        found = self._recall(setup, texts)
        missing = [text for text in texts if text not in found]
        try:
            for finished in generator.generate(missing, self.search, self.nbest or 1):
                fresh = {missing[place]: _on_one_line(each) for place, each in finished.items()}
                self._remember(setup, fresh)
                found |= fresh
        finally:
            for segment, own in pieces.items():
                if all(piece in found for piece in own):
                    made[segment] = rejoin([found[piece] for piece in own], self.nbest or 1)

    def _recall(self, setup: str, texts: Iterable[str]) -> Lists:
        stored = self.cache.get(setup, texts) if self.cache else {}
        if not self.nbest:
            return {text: [Hypothesis(output)] for text, output in stored.items()}
        return {text: [Hypothesis(**h) for h in json.loads(each)] for text, each in stored.items()}

    def _remember(self, setup: str, lists: Lists) -> None:
        def stored(found: list[Hypothesis]) -> str:
            return json.dumps(found, default=vars) if self.nbest else found[0].text

        if self.cache:
            self.cache.put(setup, {text: stored(found) for text, found in lists.items()})

    def _open(self, script: Script) -> tuple[Generator, str]:
        """The generator, and for the cache all that decides what it writes."""
        request = replace(self.request, task="mt", script=script)
        name = default_translator(request) if self.model is None else self.model
        generator = open_generator(name, request)
        if is_service(name) and (self.search != SearchOptions() or self.nbest):
            log.warning("search flags are for local models, and do nothing to a service")
        if not self.cache:
            return generator, ""
        setup: list[object] = [*request.direction(), request.prompt]
        if self.nbest:
            setup.append(self.nbest)
        if is_service(name):
            return generator, json.dumps([*setup, name, request.base_url])
        search = {key: value for key, value in asdict(self.search).items() if value is not None}
        return generator, json.dumps([*setup, version_of(name), request.precision, search])


def _on_one_line(found: list[Hypothesis]) -> list[Hypothesis]:
    return distinct(
        (replace(each, text=each.text.replace("\n", " ")) for each in found), len(found)
    )
