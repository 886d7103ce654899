"""Making the legs of a round trip that a record lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from ncls_cli.backends.models import Models, for_opus_mt
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Job
from ncls_cli.corpus.round_trip import Trip
from ncls_cli.errors import BadSetting, NclsError, require
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import base_language
from ncls_cli.warnings import Tally, TextWarning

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


class Traveller:
    def __init__(
        self,
        models: Models,
        forward: str | None,
        backward: str | None,
        job: Job,
        search: SearchOptions,
    ) -> None:
        llms = {name for name in (forward, backward) if name and name.startswith("openai:")}
        # An LLM's instruction would be text to translate for any other model.
        self._forward, self._backward = (
            Runner(
                models, name, job if name in llms or not llms else replace(job, prompt=None), search
            )
            for name in (forward, backward)
        )
        self._reverse = cache(self._find_reverse)

    def complete(self, trips: Sequence[Trip], tally: Tally) -> Iterator[Trip]:
        """The trips, made whole. One that --skip-invalid skipped is left out.

        A failure is raised after the trips that could still be finished before it.
        """
        for trip in trips:
            if trip.target is None and trip.back_translation is not None:
                tally.add((_UNTESTED,))
            elif trip.target is not None and any(trip.summary) and not any(trip.target):
                tally.add((_EMPTY,))
        # Settled first, so that nothing is translated that could not be translated back.
        ways_back = {
            place: self._reverse(self._forward.direction_of(trip.summary))
            for place, trip in enumerate(trips)
            if trip.target is None or trip.back_translation is None
        }
        failures = []
        try:
            going = [trip for trip in trips if trip.target is None]
            results = self._forward.run([trip.summary for trip in going], tally)
            for trip, result in zip(going, results, strict=True):
                trip.target = result.texts if result else None
        except NclsError as error:
            failures.append(error)
        try:
            places = [
                p
                for p in ways_back
                if trips[p].target is not None and trips[p].back_translation is None
            ]
            targets = [trips[place].target or [] for place in places]
            results = self._backward.run(targets, tally, [ways_back[place] for place in places])
            for place, result in zip(places, results, strict=True):
                trips[place].back_translation = result.texts if result else None
        except NclsError as error:
            failures.append(error)
        for trip in trips:
            if trip.target is not None and trip.back_translation is not None:
                yield trip
            elif failures:
                raise failures[0]

    def _find_reverse(self, forward: Direction) -> Direction:
        """The forward direction turned round, whatever a poor translation looks like."""
        if self._backward.model is None:
            forward = for_opus_mt(forward)
        source, target = forward.source, forward.target
        require(
            source is not None and base_language(source) != base_language(target),
            "cannot tell which language to translate back into; give the summaries' language with "
            f"--source-lang (it must not be {target})",
        )
        if source != forward.by_script().source:
            try:
                self._backward.check(Direction(target, source))
            except BadSetting:
                # One summary in a third language must not stop a run between English and Chinese.
                return self._reverse(forward.by_script())
        return Direction(target, source)
