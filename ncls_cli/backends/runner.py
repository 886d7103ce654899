"""The one loop from texts to results, whole or segment by segment, and through the cache."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from itertools import chain, starmap

from ncls_cli.backends.generator import Generator, Hypothesis, distinct
from ncls_cli.backends.guard import Guard, in_script_of
from ncls_cli.backends.instructions import directed
from ncls_cli.backends.local import LocalGenerator
from ncls_cli.backends.models import Models, default_translator
from ncls_cli.backends.names import is_service
from ncls_cli.backends.pieces import cut_to_fit, rejoin
from ncls_cli.backends.settings import Job
from ncls_cli.errors import BadSetting, NclsError
from ncls_cli.jsonl import Record
from ncls_cli.model.config import KINDS
from ncls_cli.search.options import SearchOptions
from ncls_cli.records import Text, in_shape_of, join_segments
from ncls_cli.text.direction import Direction
from ncls_cli.text.layout import Segment, layout_of, segments_of, without_code
from ncls_cli.text.normalization import normalize
from ncls_cli.text.placeholders import PLACEHOLDER, mask
from ncls_cli.text.script import Script
from ncls_cli.text.words import has_words
from ncls_cli.warnings import Tally, TextWarning, Warnings, merged

log = logging.getLogger(__name__)

Lists = dict[str, list[Hypothesis]]  # by text

_UNCHANGED = TextWarning(
    "note",
    "the text was not translated, because it is already in Chinese",
    "{count} of {total} texts were not translated, because they are already in Chinese; if they "
    "are not, give --source-lang",
)
SKIPPED = TextWarning(
    "empty",
    "there was no usable reply",
    "{count} of {total} records were skipped, because the model gave no usable reply",
)
_STORED_FIELDS = ("text", "score", "features", "cost")


@dataclass(frozen=True)
class Result:
    output: Text  # a string for a string, and a translated list for a list
    sources: list[str]  # the segments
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
    nbest: int | None = None  # without it, the cache keeps a translation's text and no scores

    def __post_init__(self) -> None:
        if self.model and is_service(self.model):
            if self.search != SearchOptions() or self.nbest:
                log.warning(
                    "search options such as --beam are ignored, because they only apply to local "
                    "models"
                )
            if self.job.prompt and not self.model.startswith("openai:"):
                log.warning(
                    "--prompt is ignored, because %s does not take one",
                    self.model.partition(":")[0],
                )

    def check(self, direction: Direction | None = None) -> Warnings:
        """Open the model now, and refuse a job that it cannot do."""
        job = replace(self.job, direction=direction or self.job.direction)
        return self._open(job)[1].check(job)

    def direction_for(self, record: Record, field: str, text: Text) -> tuple[Direction, Warnings]:
        """By the record's own languages, unless the model has no such job."""
        job = self.job
        named = job.direction.with_record(record, field, join_segments(text), job.translates)
        if job.task == "ms":
            named = replace(named, target_lang=job.direction.target_lang)
        elif job.task not in (None, *KINDS):  # a task's name says its languages
            named = job.direction
        direction = self.direction_of(text, named)
        if named == job.direction or self.model is None or self._can_do(direction):
            return direction, ()
        lacking = f"{direction.language} to {direction.target}, which the model cannot do"
        details = (
            f"the record asks for {lacking}",
            f"{{count}} of {{total}} records ask for {lacking}",
        )
        return self.direction_of(text), (TextWarning("language", *details),)

    def _can_do(self, direction: Direction) -> bool:
        """Whether the model has this direction. Translating does not count as summarizing."""
        generator, job = self._open(self.job)[1], replace(self.job, direction=direction)
        try:
            generator.check(job)
        except BadSetting:
            return False
        if not isinstance(generator, LocalGenerator):
            return True
        return (
            job.translates
            or generator.task(job).kind != "mt"
            or generator.task(self.job).kind == "mt"
        )

    def direction_of(self, text: Text, named: Direction | None = None) -> Direction:
        """The whole text decides, since one sentence may be only a Latin name."""
        direction = (named or self.job.direction).of(without_code(join_segments(text)))
        letterless = self.job.by_segment and not direction.language
        return replace(direction, script=Script.SPACED) if letterless else direction

    def written_language(self, direction: Direction) -> str:
        job = replace(self.job, direction=direction)
        if job.by_segment and self.model is None:
            return direction.target
        if isinstance(generator := self._open(job)[1], LocalGenerator):
            return direction.target_lang or generator.task(job).target_lang
        return directed(job).direction.target

    def run(
        self, texts: Sequence[Text], tally: Tally, directions: Sequence[Direction] | None = None
    ) -> Iterator[Result | None]:
        """A result for each text, or None where --skip-invalid skipped one.

        A failure is raised after the texts that were finished before it.
        """
        directions = directions or list(map(self.direction_of, texts))
        documents = list(map(self._cut, texts))
        wanted: dict[Direction, dict[Segment, None]] = defaultdict(dict)
        for (segments, _), direction in zip(documents, directions, strict=True):
            if not self._leaves(direction):
                wanted[direction] |= dict.fromkeys(filter(self._needs_work, segments))
        made: dict[Direction, dict[Segment, list[Hypothesis]]] = defaultdict(dict)
        failure = None
        try:
            for direction in filter(wanted.get, wanted):
                job = replace(self.job, direction=direction)
                self._make(wanted[direction], job, made[direction])
        except NclsError as error:
            failure = error
        for (segments, join), direction in zip(documents, directions, strict=True):
            own, asked = made[direction], [each for each in segments if each in wanted[direction]]
            if all(each in own for each in asked):
                warnings = merged(own[each][0].warnings for each in asked)
                warnings += self.check(direction) if asked else ()
                warnings += (_UNCHANGED,) * self._leaves(direction)
                if asked or warnings:
                    tally.add(warnings)
                lists = [own.get(each) or [self._as_it_is(each, direction)] for each in segments]
                output = join([best.text for best, *_ in lists])
                yield Result(output, [each.text for each in segments], lists, warnings)
            elif failure:
                raise failure
            else:
                tally.add((SKIPPED,))
                yield None

    def _cut(self, text: Text) -> tuple[list[Segment], Callable[[list[str]], Text]]:
        """The segments, and how to put their results together."""
        if not self.job.by_segment:
            return [Segment(join_segments(text))], join_segments
        if self.job.keep_layout and isinstance(text, str):
            layout = layout_of(text)
            return [Segment(sentence, True) for sentence in layout.sentences], layout.filled
        return segments_of(text), partial(in_shape_of, text)

    def _needs_work(self, segment: Segment) -> bool:
        if not self.job.by_segment:
            return bool(normalize(segment.text).strip())
        return not segment.is_code and mask(segment.text, markup=self.job.keep_layout).has_words

    def _leaves(self, direction: Direction) -> bool:
        return self.job.by_segment and direction.is_chinese_already

    def _as_it_is(self, segment: Segment, direction: Direction) -> Hypothesis:
        if segment.is_code:
            return Hypothesis(segment.text)
        text = segment.text.strip()
        return Hypothesis(in_script_of(direction.target, text) if self._leaves(direction) else text)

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
        written = self.written_language(job.direction)
        guard = Guard(job, written, generator.reads_terms(job))
        masks = {segment: guard.before(segment.text) for segment in segments}
        pieces = {segment: [masked.text] for segment, masked in masks.items()}
        if job.by_segment and isinstance(generator, LocalGenerator):
            window = generator.window(job)

            def fits(text: str) -> bool:
                return generator.count_tokens(text, job) <= window

            pieces = {each: cut_to_fit(masks[each].text, fits, each.is_sentence) for each in masks}
        texts = dict.fromkeys(chain.from_iterable(pieces.values()))
        found = self._recall(name, job, texts)
        if job.by_segment:  # such as a segment that is one term of the glossary
            found |= {t: [Hypothesis(t)] for t in texts if not has_words(PLACEHOLDER.sub("", t))}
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
                    joined = rejoin([found[piece] for piece in own], self.nbest or 1)
                    restored = (guard.after(masks[segment], each) for each in joined)
                    made[segment] = distinct(restored, len(joined))

    @property
    def _stores_lists(self) -> bool:
        return bool(self.nbest) or not self.job.by_segment

    def _recall(self, name: str, job: Job, texts: Iterable[str]) -> Lists:
        def read(stored: str) -> list[Hypothesis]:
            if not self._stores_lists:
                return [Hypothesis(stored)]
            return [
                Hypothesis(**h | {"warnings": tuple(starmap(TextWarning, h.get("warnings", ())))})
                for h in json.loads(stored)
            ]

        found = self.models.cache.get(self._setup(name, job), texts) if self.models.cache else {}
        return {text: read(stored) for text, stored in found.items()}

    def _remember(self, name: str, job: Job, lists: Lists) -> None:
        def listed(each: Hypothesis) -> dict[str, object]:
            warnings = {"warnings": list(map(astuple, each.warnings))}
            fields = {key: getattr(each, key) for key in _STORED_FIELDS}
            return fields if job.by_segment else fields | warnings

        if cache := self.models.cache:
            rows = {
                text: json.dumps(list(map(listed, found))) if self._stores_lists else found[0].text
                for text, found in lists.items()
                # A translation is stored without its warnings, so one that has any is made again.
                if not (job.by_segment and found[0].warnings)
            }
            cache.put(self._setup(name, job), rows)

    def _setup(self, name: str, job: Job) -> str:
        """All but the text that decides what is written. Changing it voids old caches."""
        direction = job.direction.by_script()  # the text itself decides what it is identified as
        setup: list[object] = [direction.source, direction.target, job.prompt]
        if self.nbest:
            setup.append(self.nbest)
        if not job.by_segment:
            named = direction.source_lang, direction.target_lang
            setup.append([job.task, *named, job.length, self.models.runtime.checkpoint])
        if job.glossary and self.models.open(name).reads_terms(job):
            setup.append({"glossary": job.glossary.digest})
        if is_service(name):
            if request := self.models.connection.request:
                setup.append({"request": json.dumps(request, sort_keys=True)})
            return json.dumps([*setup, name, self.models.connection.base_url])
        search = {key: value for key, value in asdict(self.search).items() if value is not None}
        precision = self.models.runtime.precision
        return json.dumps([*setup, self.models.version(name), precision, search])


def _on_one_line(found: list[Hypothesis]) -> list[Hypothesis]:
    flat = (replace(each, text=each.text.replace("\n", " ")) for each in found)
    return distinct(flat, len(found))
