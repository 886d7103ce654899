"""The one loop from texts to results: route each, cut it up, and make what the cache lacks."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from ncls_cli.backends.generator import Hypothesis, distinct
from ncls_cli.backends.local import LocalGenerator
from ncls_cli.backends.masking import Masker, in_script_of
from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_service
from ncls_cli.backends.pieces import Pieces, pieces_of
from ncls_cli.backends.repair import Repairer
from ncls_cli.backends.routing import Route, find_route, why_no_route
from ncls_cli.backends.segmenting import SegmentedText, rejoin, segment_text
from ncls_cli.backends.settings import Job
from ncls_cli.backends.stored_results import StoredResults
from ncls_cli.errors import BadSetting, Failure, NclsError, NoModel
from ncls_cli.jsonl import Record
from ncls_cli.records import Text, join_segments
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import base_language
from ncls_cli.text.layout import Segment, without_code
from ncls_cli.text.placeholders import PLACEHOLDER
from ncls_cli.text.words import has_words
from ncls_cli.warnings import TextWarning, Warnings, merged

log = logging.getLogger(__name__)

Outcome = list[Hypothesis] | Failure

_UNCHANGED = TextWarning(
    "note",
    "the text was not translated, because it is already in Chinese",
    "{count} of {total} texts were not translated, because they are already in Chinese; if they "
    "are not, give --source-lang",
)


@dataclass(frozen=True)
class Result:
    output: Text  # a string for a string, and a translated list for a list
    sources: list[str]  # the segments
    lists: list[list[Hypothesis]]  # for each segment, the best first
    language: str  # of the output
    model: str | None = None  # None if the text needed none
    warnings: Warnings = ()

    @property
    def texts(self) -> list[str]:
        return [best.text for best, *_ in self.lists]

    @property
    def cost(self) -> int:
        return sum(best.cost for best, *_ in self.lists)


@dataclass
class Runner:
    """A model and its job. With no model, each direction has its own default translator."""

    models: Models
    model: str | None
    job: Job
    search: SearchOptions = field(default_factory=SearchOptions)
    nbest: int | None = None  # without it, the cache keeps a translation's text and no scores

    def __post_init__(self) -> None:
        if not (self.model and is_service(self.model)):
            return
        if self.search != SearchOptions() or self.nbest:
            log.warning(
                "search options such as --beam are ignored, because they only apply to local models"
            )
        if self.job.prompt and not self.model.startswith("openai:"):
            scheme = self.model.partition(":")[0]
            log.warning("--prompt is ignored, because %s does not take one", scheme)

    def route(self, direction: Direction) -> tuple[str, Route] | Failure:
        """The model's name and its route. A job that no text could make possible is fatal."""
        job = replace(self.job, direction=direction)
        try:
            name = self.models.default_translator(direction) if self.model is None else self.model
            capabilities = self.models.open(name).capabilities
        except NoModel as error:  # OPUS-MT lacks most pairs
            is_usual = {direction.language, base_language(direction.target)} <= {"en", "zh"}
            is_named = self.model is not None or self.job.direction.source_lang is not None
            return Failure(error, fatal=is_named or is_usual)
        except NclsError as error:
            return Failure(error, fatal=True)
        if route := find_route(capabilities, job):
            return name, route
        if self.model is not None and not find_route(capabilities, self.job):
            return Failure(BadSetting(why_no_route(name, capabilities, self.job)), fatal=True)
        return Failure(NclsError(why_no_route(name, capabilities, job)))

    def check(self) -> None:
        """Open the model now, and refuse a job that it cannot do."""
        if isinstance(routed := self.route(self.job.direction), Failure):
            raise routed.error

    def direction_of(self, text: Text, named: Direction | None = None) -> Direction:
        """The whole text decides, since one sentence may be only a Latin name."""
        return (named or self.job.direction).of(without_code(join_segments(text)))

    def direction_for(self, record: Record, field: str, text: Text) -> tuple[Direction, Warnings]:
        """By the record's own languages, unless the model has no such task."""
        job = self.job
        named = job.direction.with_record(record, field, join_segments(text), job.translates)
        if job.task == "ms":
            named = replace(named, target_lang=job.direction.target_lang)
        elif job.task not in (None, "cls", "mt"):  # a task's name says its languages
            named = job.direction
        direction = self.direction_of(text, named)
        if named == job.direction or self.model is None or self._does_alike(direction):
            return direction, ()
        lacking = f"{direction.language} to {direction.target}, which the model cannot do"
        counted = f"{{count}} of {{total}} records ask for {lacking}"
        warning = TextWarning("language", f"the record asks for {lacking}", counted)
        return self.direction_of(text), (warning,)

    def _does_alike(self, direction: Direction) -> bool:
        """Whether the model has this direction. Translating does not count as summarizing."""
        own, usual = self.route(direction), self.route(self.job.direction)
        if isinstance(own, Failure) or isinstance(usual, Failure):
            return not isinstance(own, Failure)
        return usual[1].translates or not own[1].translates

    def run(
        self,
        texts: Sequence[Text],
        directions: Sequence[Direction] | None = None,
        contexts: Sequence[str] | None = None,
    ) -> list[Result | Failure]:
        """A result or a failure for each text. After a fatal one, nothing more is started.

        `contexts` are the documents that the texts were taken from.
        """
        directions = directions or list(map(self.direction_of, texts))
        documents = list(map(self._segmented, texts, directions, contexts or [""] * len(texts)))
        groups = defaultdict(list)
        for place, direction in enumerate(directions):
            groups[direction].append(place)
        results: dict[int, Result | Failure] = {}
        fatal = None
        for direction, places in groups.items():
            own = [documents[place] for place in places]
            found = [fatal] * len(own) if fatal else self._run_alike(own, direction)
            fatal = next((each for each in found if isinstance(each, Failure) and each.fatal), None)
            results.update(zip(places, found, strict=True))
        return [results[place] for place in range(len(texts))]

    def _segmented(self, text: Text, direction: Direction, context: str) -> SegmentedText:
        """A service reads a spelling in brackets well enough by itself."""
        segmented, job = segment_text(text, self.job), self.job
        languages = base_language(direction.language or ""), base_language(direction.target)
        is_local = not (self.model and is_service(self.model))
        if not (is_local and job.by_segment and job.keeps_facts and languages == ("zh", "en")):
            return segmented
        from ncls_cli.constraints.own_spellings import with_own_spellings

        document = context or join_segments(text)
        terms = job.terms(direction.language, direction.target)
        return segmented.rewritten(lambda each: with_own_spellings(each, document, terms))

    def _run_alike(
        self, documents: list[SegmentedText], direction: Direction
    ) -> Sequence[Result | Failure]:
        if self.job.by_segment and direction.is_chinese_already:
            return [_in_other_script(document, direction.target) for document in documents]
        wanted = dict.fromkeys(chain.from_iterable(document.wanted for document in documents))
        if not wanted:
            return [_assembled(document, {}, direction.target) for document in documents]
        routed = self.route(direction)
        if isinstance(routed, Failure):
            return [routed] * len(documents)
        name, route = routed
        outcomes: dict[Segment, Outcome] = {}
        if self.job.by_segment:
            for each in [each for each in wanted if direction.is_translated(each.text)]:
                outcomes[each] = [Hypothesis(each.text.strip())]
                del wanted[each]
        outcomes |= self._write(wanted, name, route)
        return [
            _assembled(each, outcomes, route.target, name, route.warnings) for each in documents
        ]

    def _write(
        self, segments: Iterable[Segment], name: str, route: Route
    ) -> dict[Segment, Outcome]:
        generator = self.models.open(name)
        try:
            masker = Masker(route, masks_terms=not generator.reads_terms(route))
        except NclsError as error:
            return dict.fromkeys(segments, Failure(error, fatal=True))
        if isinstance(generator, LocalGenerator) and route.job.by_segment:
            masker = replace(masker, recases=True, writes_ascii_marks=generator.is_pretrained)
        masks = {segment: masker.mask(segment.text) for segment in segments}
        pieces = {segment: Pieces([masked.text]) for segment, masked in masks.items()}
        if route.job.by_segment and isinstance(generator, LocalGenerator):
            pieces = {each: pieces_of(each, masks[each].text, generator, route) for each in masks}
        texts = dict.fromkeys(text for own in pieces.values() for text in own.texts)
        found = self._generate(texts, name, route)
        outcomes: dict[Segment, Outcome] = {}
        for segment, own in pieces.items():
            lists = _unless_failed(found[piece] for piece in own.texts)
            if isinstance(lists, Failure):
                outcomes[segment] = lists
            else:
                joined = rejoin(lists, self.nbest or 1)
                joined = [replace(h, warnings=merged([h.warnings, own.warnings])) for h in joined]
                restored = (masker.restore(masks[segment], each) for each in joined)
                outcomes[segment] = distinct(restored, len(joined))
        return outcomes

    def _generate(self, texts: Iterable[str], name: str, route: Route) -> dict[str, Outcome]:
        """From the cache where it can. What is finished is kept, even if the rest fails."""
        stored = StoredResults(self.models, name, route, self.search, self.nbest)
        generator = self.models.open(name)
        replies: dict[str, list[Hypothesis]] = {}
        found: dict[str, Outcome] = {
            text: kept
            for text, kept in stored.recall(texts).items()
            if self.nbest or generator.would_keep(text, kept[0].text, route)
        }
        if route.job.by_segment:  # such as a segment that is one term of the glossary
            found |= {t: [Hypothesis(t)] for t in texts if not has_words(PLACEHOLDER.sub("", t))}
        missing = [text for text in texts if text not in found]
        if not missing:
            return found
        try:
            for batch in generator.generate(missing, route, self.search, self.nbest or 1):
                fresh = {}
                for place, outcome in batch.items():
                    if isinstance(outcome, Failure):
                        found[missing[place]] = outcome
                    else:
                        fresh[missing[place]] = _in_form(outcome, route)
                found |= fresh
                replies |= fresh
                stored.remember(fresh)
            if route.job.keeps_facts and not generator.constrained and not self.nbest:
                for better in Repairer(generator, route, self.search).improved(replies):
                    fresh = {text: _in_form(outcome, route) for text, outcome in better.items()}
                    found |= fresh
                    stored.remember(fresh)
        except NclsError as error:
            found = dict.fromkeys(missing, Failure(error, fatal=True)) | found
        return found


def _assembled(
    document: SegmentedText,
    outcomes: dict[Segment, Outcome],
    language: str,
    model: str | None = None,
    route_warnings: Warnings = (),
) -> Result | Failure:
    lists = _unless_failed(
        outcomes.get(each) or [Hypothesis(each.text if each.is_code else each.text.strip())]
        for each in document.segments
    )
    if isinstance(lists, Failure):
        return lists
    if not document.wanted:
        model, route_warnings = None, ()
    warnings = merged(best.warnings for best, *_ in lists) + route_warnings
    output = document.join([best.text for best, *_ in lists])
    return Result(
        output, [each.text for each in document.segments], lists, language, model, warnings
    )


def _in_other_script(document: SegmentedText, language: str) -> Result | Failure:
    converted: dict[Segment, Outcome] = {
        each: [Hypothesis(in_script_of(language, each.text.strip()), warnings=(_UNCHANGED,))]
        for each in document.wanted
    }
    return _assembled(document, converted, language)


def _unless_failed(outcomes: Iterable[Outcome]) -> list[list[Hypothesis]] | Failure:
    lists, failures = [], []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            failures.append(outcome)
        else:
            lists.append(outcome)
    return max(failures, key=lambda each: each.fatal) if failures else lists


def _in_form(found: list[Hypothesis], route: Route) -> list[Hypothesis]:
    """A segment's translation is one line."""
    if not route.job.by_segment:
        return found
    flat = (replace(each, text=each.text.replace("\n", " ")) for each in found)
    return distinct(flat, len(found))
