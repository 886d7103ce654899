"""Making the legs of a round trip that a record lacks."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ncls_cli.backends.models import Models
from ncls_cli.backends.runner import Result, Runner
from ncls_cli.backends.settings import Job
from ncls_cli.corpus.round_trip import RoundTripFilter, Trip, read_trip
from ncls_cli.errors import Failure, require
from ncls_cli.jsonl import Record
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import text_length
from ncls_cli.warnings import Tally, TextWarning

LENGTH_BOUNDS = (0, 5, 10, 20, 40, 80)  # by which the share that is kept is reported

_UNTESTED = TextWarning(
    "note",
    "back_translation was not made from this target",
    'records with a "back_translation" but no "target": {count}. Their scores say nothing about '
    'the new target; remove "back_translation" to have it translated again',
)
_EMPTY = TextWarning(
    "empty",
    "the target is empty",
    "records with an empty target: {count}. Remove the field to have the summary translated",
)


class RoundTripTranslator:
    def __init__(
        self,
        models: Models,
        forward: str | None,
        backward: str | None,
        job: Job,
        search: SearchOptions,
    ) -> None:
        llms = {name for name in (forward, backward) if name and name.startswith("openai:")}

        def runner(name: str | None) -> Runner:
            """An LLM's instruction would be text to translate for any other model."""
            own = replace(job, prompt=None) if llms and name not in llms else job
            return Runner(models, name, own, search)

        self._forward = runner(forward)
        self._backward = runner(backward)
        self._backward.job = replace(self._backward.job, direction=Direction())  # it is the other
        self.tally = Tally()

    def complete(self, trips: Sequence[Trip]) -> dict[int, Failure]:
        """Fill in the trips. Returns the failures, by the places of their trips."""
        for trip in trips:
            if trip.target is None and trip.back_translation is not None:
                self.tally.add((_UNTESTED,))
            elif trip.target is not None and any(trip.summary) and not any(trip.target):
                self.tally.add((_EMPTY,))
        # Found first, so that nothing is translated that could not be translated back.
        ways_back = {
            place: _reversed(self._forward.direction_of(trip.summary))
            for place, trip in enumerate(trips)
            if trip.target is None or trip.back_translation is None
        }
        failures: dict[int, Failure] = {}
        places = [place for place in ways_back if trips[place].target is None]
        results = self._forward.run([trips[place].summary for place in places])
        for place, result in zip(places, results, strict=True):
            trips[place].target = self._texts(result, place, failures)
        places = [p for p in ways_back if p not in failures and trips[p].back_translation is None]
        targets = [trips[place].target or [] for place in places]
        results = self._backward.run(targets, [ways_back[place] for place in places])
        for place, result in zip(places, results, strict=True):
            trips[place].back_translation = self._texts(result, place, failures)
        return failures

    def _texts(
        self, result: Result | Failure, place: int, failures: dict[int, Failure]
    ) -> list[str] | None:
        if isinstance(result, Failure):
            failures[place] = result
            return None
        if result.model:
            self.tally.add(result.warnings)
        return result.texts


@dataclass
class RoundTripStep:
    """What `rtt-filter` does to each record: make its trip, and judge it."""

    translator: RoundTripTranslator
    criteria: RoundTripFilter
    language: str | None = None
    copies: int = 0  # records with a target that was not translated
    # The records by their place in LENGTH_BOUNDS, and by whether they were kept.
    by_length: Counter[tuple[int, bool]] = field(default_factory=Counter)

    def __call__(self, records: list[Record]) -> list[Record | Failure]:
        trips = [read_trip(dict(record), self.criteria.field, self.language) for record in records]
        failures = self.translator.complete(trips)
        return [failures.get(place) or self._judged(trip) for place, trip in enumerate(trips)]

    def _judged(self, trip: Trip) -> Record:
        kept = self.criteria.judge(trip)
        sentences = trip.record["rtt"]["sentences"]
        if any("reason" in each for each in sentences):
            self.copies += 1
        length = text_length(" ".join(trip.summary), trip.script) if sentences else 0
        self.by_length[bisect_left(LENGTH_BOUNDS, length), kept] += 1
        return trip.record


def _reversed(forward: Direction) -> Direction:
    """The forward direction turned round, whatever a poor translation looks like."""
    source, target = forward.source, forward.target
    require(
        source is not None and base_language(source) != base_language(target),
        "cannot tell which language to translate back into; give the summaries' language with "
        f"--source-lang (it must not be {target})",
    )
    return Direction(target, source)
