"""Running a service's requests a few at a time, and checking every reply."""

import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from queue import SimpleQueue
from typing import Protocol

from ncls_cli.backends.generator import Finished, Generator, Hypothesis
from ncls_cli.backends.instructions import BadReply, Rejected, Unanswered
from ncls_cli.backends.routing import ANY_TASK, ANY_TRANSLATION, Route
from ncls_cli.backends.services.splitting import Splitter, estimate_tokens
from ncls_cli.errors import Failure, NclsError
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.vocabulary import without_surrogates

_USUAL_WINDOW = 8000  # tokens; a guess, because services do not report their limit
_MOST_FAILURES_IN_A_ROW = 16  # more than it takes to bisect a batch


class Service(Protocol):
    name: str
    max_texts: int  # in one request
    max_characters: int  # the same, though a longer text may go alone
    instructed: bool = False
    usage: tuple[int, int] = 0, 0

    def answer(self, texts: list[str], route: Route) -> list[str]: ...


class ServiceGenerator(Generator):
    def __init__(
        self, service: Service, jobs: int, persists: bool, context: int | None = None
    ) -> None:
        self._service = service
        self.instructed = service.instructed
        self.capabilities = ANY_TASK if service.instructed else ANY_TRANSLATION
        self._splitter = Splitter(service.name, self._answer_one, context)
        self._jobs = jobs
        self._persists = persists
        self._has_worked, self._failures_in_a_row = False, 0

    def generate(
        self, texts: Sequence[str], route: Route, options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        """A request starts only once the caller has dealt with the reply whose place it takes, so
        no reply waits unsaved. After a failure none starts, and those under way are delivered.
        """
        lines = [" ".join(text.split()) if route.job.by_segment else text for text in texts]
        lines = list(map(without_surrogates, lines))
        results: SimpleQueue[Finished | Exception] = SimpleQueue()

        def work(places: range) -> None:
            try:
                results.put(self._request(lines, places, route))
            except Exception as error:  # raised again in the caller's thread
                results.put(error)

        batches, running = self._batches(lines), 0
        failures: list[Exception] = []
        rejected: dict[int, NclsError] = {}
        while True:
            for places in islice(batches, 0 if failures else self._jobs - running):
                # A daemon, so that Ctrl-C does not wait for a reply or a back-off.
                threading.Thread(target=work, args=[places], daemon=True).start()
                running += 1
            if not running:
                break
            running -= 1
            if isinstance(result := results.get(), Exception):
                failures.append(result)
                continue
            for place, outcome in result.items():
                if isinstance(outcome, Failure) and isinstance(outcome.error, Rejected):
                    rejected[place] = outcome.error
            yield {place: outcome for place, outcome in result.items() if place not in rejected}
        if failures:
            raise failures[0]
        # A service that has rejected every request so far has no use for our settings.
        yield {place: Failure(error, not self._has_worked) for place, error in rejected.items()}

    def window(self, route: Route) -> int:
        return _USUAL_WINDOW

    def count_tokens(self, text: str, route: Route) -> int:
        return estimate_tokens(text)

    def usage(self) -> tuple[int, int]:
        return self._service.usage

    def _batches(self, lines: list[str]) -> Iterator[range]:
        start = characters = 0
        for place, line in enumerate(lines):
            characters += len(line)
            full = place - start == self._service.max_texts
            if place > start and (full or characters > self._service.max_characters):
                yield range(start, place)
                start, characters = place, len(line)
        if lines:
            yield range(start, len(lines))

    def _request(self, lines: list[str], places: range, route: Route) -> Finished:
        """A batch that fails is bisected, so that one text costs only its own record."""
        sent = lines[places.start : places.stop]
        try:
            if self.instructed and route.job.in_parts:
                replies = [self._splitter.answer(text, route) for text in sent]
            else:
                replies = self._answer(sent, route)
        except (BadReply, Unanswered) as error:
            where = "for the text" if len(sent) == 1 else "in the batch that starts with"
            start = " ".join(sent[0][:60].split())
            failure = type(error)(f'{self._service.name} {error}, {where} "{start}"')
            self._count_failure(failure)
            if half := len(places) // 2:
                first = self._request(lines, places[:half], route)
                return first | self._request(lines, places[half:], route)
            return {places.start: Failure(failure)}
        self._has_worked, self._failures_in_a_row = True, 0
        return {place: [Hypothesis(reply)] for place, reply in zip(places, replies, strict=True)}

    def _answer_one(self, text: str, route: Route) -> str:
        return self._answer([text], route)[0]

    def _answer(self, texts: list[str], route: Route) -> list[str]:
        replies = [reply.strip() for reply in self._service.answer(texts, route)]
        if len(replies) != len(texts):
            raise BadReply(f"gave {len(replies)} translations for {len(texts)} texts")
        if not all(replies):  # its line may have gone to a neighbour, so none is trusted
            raise BadReply(f"gave an empty {'translation' if route.translates else 'reply'}")
        return replies

    def _count_failure(self, failure: NclsError) -> None:
        """Stop paying for a service that is down, or that has never given anything usable."""
        if isinstance(failure, Unanswered | Rejected) or not (self._has_worked or self._persists):
            self._failures_in_a_row += 1
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise NclsError(f"{_MOST_FAILURES_IN_A_ROW} requests in a row failed; {failure}")
