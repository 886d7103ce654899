"""The one loop from texts to results, whole or segment by segment, and through the cache."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain

from ncls_cli.backends.generator import Generator, Hypothesis, distinct
from ncls_cli.backends.models import Models, default_translator
from ncls_cli.backends.names import is_service
from ncls_cli.backends.pieces import cut_to_fit, rejoin
from ncls_cli.backends.settings import Job
from ncls_cli.errors import NclsError
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.records import Text, join_segments
from ncls_cli.text.direction import Direction
from ncls_cli.text.script import Script
from ncls_cli.text.sentences import as_segments
from ncls_cli.text.words import has_words
from ncls_cli.warnings import Tally, TextWarning, Warnings, merged

log = logging.getLogger(__name__)

Segment = tuple[str, bool]  # a text, and whether the sentence splitter made it
Lists = dict[str, list[Hypothesis]]  # by text

_UNCHANGED = TextWarning(
    "note",
    "the text was left as it was, being Chinese already",
    "texts left as they were, being Chinese already (or give --source-lang): {count}",
)
_SKIPPED = TextWarning(
    "empty", "there was no usable reply", "records skipped for want of a translation: {count}"
)
_STORED_FIELDS = ("text", "score", "features", "cost")


@dataclass(frozen=True)
class Result:
    lists: list[list[Hypothesis]]  # for each segment, the best first
    warnings: Warnings = ()

    @property
    def texts(self) -> list[str]:
        return [best.text for best, *_ in self.lists]

    @property
    def cost(self) -> int:
        return sum(best.cost for best, *_ in self.lists)


@dataclass
class Runner:
    """A model and its job. With no model, each direction has its own OPUS-MT."""

    models: Models
    model: str | None
    job: Job
    search: SearchOptions = field(default_factory=SearchOptions)
    nbest: int | None = None  # without it, the cache keeps texts and no scores

    def __post_init__(self) -> None:
        if self.model and is_service(self.model):
            if self.search != SearchOptions() or self.nbest:
                log.warning("search flags are for local models, and do nothing to a service")
            if self.job.prompt and not self.model.startswith("openai:"):
                log.warning("--prompt does nothing to %s", self.model.partition(":")[0])

    def check(self, direction: Direction | None = None) -> Warnings:
        """Open the model now, and refuse a job that it cannot do."""
        job = replace(self.job, direction=direction or self.job.direction)
        return self._open(job)[1].check(job)

    def direction_of(self, text: Text) -> Direction:
        """The whole text decides, since one sentence may be only a Latin name."""
        direction = self.job.direction.of(join_segments(text))
        letterless = self.job.by_segment and not direction.language
        return replace(direction, script=Script.SPACED) if letterless else direction

    def run(
        self, texts: Sequence[Text], tally: Tally, directions: Sequence[Direction] | None = None
    ) -> Iterator[Result | None]:
        """A result for each text, or None where --skip-invalid passed over one.

        A failure is raised after the texts that were finished before it.
        """
        directions = directions or list(map(self.direction_of, texts))
        documents = list(map(self._segments, texts))
        wanted: dict[Direction, dict[Segment, None]] = defaultdict(dict)
        needs_work = has_words if self.job.by_segment else str.strip
        for segments, direction in zip(documents, directions, strict=True):
            if not self._leaves(direction):
                wanted[direction] |= {each: None for each in segments if needs_work(each[0])}
        made: dict[Direction, dict[Segment, list[Hypothesis]]] = defaultdict(dict)
        failure = None
        try:
            for direction in filter(wanted.get, wanted):
                self._make(
                    wanted[direction], replace(self.job, direction=direction), made[direction]
                )
        except NclsError as error:
            failure = error
        for segments, direction in zip(documents, directions, strict=True):
            own, asked = made[direction], [each for each in segments if each in wanted[direction]]
            if all(each in own for each in asked):
                warnings = merged(own[each][0].warnings for each in asked)
                warnings += self.check(direction) if asked else ()
                warnings += (_UNCHANGED,) * self._leaves(direction)
                if asked or warnings:
                    tally.add(warnings)
                lists = [own.get(each) or [Hypothesis(each[0].strip())] for each in segments]
                yield Result(lists, warnings)
            elif failure:
                raise failure
            else:
                tally.add((_SKIPPED,))
                yield None

    def _segments(self, text: Text) -> list[Segment]:
        if not self.job.by_segment:
            return [(join_segments(text), False)]
        return [(segment.strip(), isinstance(text, str)) for segment in as_segments(text)]

    def _leaves(self, direction: Direction) -> bool:
        return self.job.by_segment and direction.is_chinese_already

    def _open(self, job: Job) -> tuple[str, Generator]:
        name = default_translator(job.direction) if self.model is None else self.model
        if self.model is None and name not in self.models.opened:
            log.info("using %s", name)
        return name, self.models.open(name)

    def _make(
        self, segments: Iterable[Segment], job: Job, made: dict[Segment, list[Hypothesis]]
    ) -> None:
        """Fills `made` with all that is finished, even if the rest fails."""
        name, generator = self._open(job)
        generator.check(job)
        pieces = {segment: [segment[0]] for segment in segments}
        if job.by_segment and not is_service(name):
            fits = partial(generator.fits, job=job)
            pieces = {segment: cut_to_fit(segment[0], fits, segment[1]) for segment in pieces}
        texts = dict.fromkeys(chain.from_iterable(pieces.values()))
        found = self._recall(name, job, texts)
        missing = [text for text in texts if text not in found]
        batches = generator.generate(missing, job, self.search, self.nbest or 1) if missing else ()
        tidy = _on_one_line if job.by_segment else list
        try:
            for finished in batches:
                fresh: Lists = {missing[place]: tidy(each) for place, each in finished.items()}
                self._remember(name, job, fresh)
                found |= fresh
        finally:
            for segment, own in pieces.items():
                if all(piece in found for piece in own):
                    made[segment] = rejoin([found[piece] for piece in own], self.nbest or 1)

    def _recall(self, name: str, job: Job, texts: Iterable[str]) -> Lists:
        stored = self.models.cache.get(self._setup(name, job), texts) if self.models.cache else {}
        if not self.nbest:
            return {text: [Hypothesis(output)] for text, output in stored.items()}
        return {text: [Hypothesis(**h) for h in json.loads(each)] for text, each in stored.items()}

    def _remember(self, name: str, job: Job, lists: Lists) -> None:
        def stored(found: list[Hypothesis]) -> str:
            listed = [{key: getattr(each, key) for key in _STORED_FIELDS} for each in found]
            return json.dumps(listed) if self.nbest else found[0].text

        if cache := self.models.cache:
            cache.put(self._setup(name, job), {text: stored(each) for text, each in lists.items()})

    def _setup(self, name: str, job: Job) -> str:
        """All but the text that decides what is written. Old caches hit only if this stays."""
        direction = job.direction.by_script()  # the text itself decides what it is identified as
        setup: list[object] = [direction.source, direction.target, job.prompt]
        if self.nbest:
            setup.append(self.nbest)
        if is_service(name):
            return json.dumps([*setup, name, self.models.connection.base_url])
        search = {key: value for key, value in asdict(self.search).items() if value is not None}
        return json.dumps(
            [*setup, self.models.version(name), self.models.runtime.precision, search]
        )


def _on_one_line(found: list[Hypothesis]) -> list[Hypothesis]:
    flat = (replace(each, text=each.text.replace("\n", " ")) for each in found)
    return distinct(flat, len(found))
