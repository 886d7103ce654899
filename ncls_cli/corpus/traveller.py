"""Making the legs of a round trip that a record lacks."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ncls_cli.backends.cache import Cache
from ncls_cli.backends.request import Request
from ncls_cli.backends.translator import Translator
from ncls_cli.corpus.round_trip import Trip
from ncls_cli.errors import NclsError, require
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import Script

log = logging.getLogger(__name__)


class Traveller:
    def __init__(
        self,
        forward: str | None,
        backward: str | None,
        request: Request,
        search: SearchOptions,
        cache: Cache | None,
    ) -> None:
        llms = {name for name in (forward, backward) if name and name.startswith("openai:")}

        def translator(name: str | None, own: Request) -> Translator:
            # An LLM's instruction would be text to translate for any other model.
            prompt = request.prompt if name in llms or not llms else None
            return Translator(name, replace(own, prompt=prompt), search, cache)

        self._forward = translator(forward, request)
        self._backward: dict[str, Translator] = {}  # by the script of the summary
        self._untested = self._empty = 0
        self._new_backward = partial(translator, backward)

    def complete(self, trips: Sequence[Trip]) -> Iterator[Trip]:
        """The trips, made whole. One that --skip-invalid passed over is left out.

        A failure is raised after the trips that could still be finished before it.
        """
        for script in {trip.script for trip in trips if trip.target is None}:
            self._way_back(script)  # no summary is sent out with no way to return
        for trip in trips:
            if trip.target is None:
                self._untested += trip.back_translation is not None
            else:
                self._empty += any(trip.summary) and not any(trip.target)
        failures = []
        for leg in (self._go, self._return):
            try:
                leg(trips)
            except NclsError as error:
                failures.append(error)
        for trip in trips:
            if trip.target is not None and trip.back_translation is not None:
                yield trip
            elif failures:
                raise failures[0]

    def report_losses(self) -> None:
        for translator in (self._forward, *self._backward.values()):
            translator.report_losses()
        if self._untested:
            message = (
                "records whose back_translation is older than their target, so no test of it: %d"
            )
            log.warning(message, self._untested)
        if self._empty:
            log.warning(
                "records with an empty target (remove the field to make one): %d", self._empty
            )

    def _go(self, trips: Sequence[Trip]) -> None:
        going = [trip for trip in trips if trip.target is None]
        targets = self._forward.translate([trip.summary for trip in going])
        for trip, target in zip(going, targets, strict=True):
            trip.target = target

    def _return(self, trips: Sequence[Trip]) -> None:
        returning = [t for t in trips if t.target is not None and t.back_translation is None]
        for script in dict.fromkeys(trip.script for trip in returning):
            own = [trip for trip in returning if trip.script == script]
            backs = self._way_back(script).translate([trip.target or [] for trip in own])
            for trip, back in zip(own, backs, strict=True):
                trip.back_translation = back

    def _way_back(self, script: Script) -> Translator:
        """Its direction is the forward one reversed, whatever a poor translation looks like."""
        if script not in self._backward:
            request = self._forward.request
            source, target = request.direction(script)
            require(
                source is not None and base_language(source) != base_language(target),
                f"give --source-lang, the summaries' language, which is not {target}",
            )
            reverse = replace(request, source_lang=target, target_lang=source)
            self._backward[script] = self._new_backward(reverse)
        return self._backward[script]
