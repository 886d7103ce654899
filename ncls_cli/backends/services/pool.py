"""Running a service's requests a few at a time, and checking every reply."""

import logging
import math
import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from queue import SimpleQueue
from typing import Protocol

from ncls_cli.backends.generator import Finished, Generator, Hypothesis
from ncls_cli.backends.instructions import BadReply, directed
from ncls_cli.backends.settings import Job
from ncls_cli.errors import NclsError
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.vocabulary import without_surrogates
from ncls_cli.warnings import Warnings

log = logging.getLogger(__name__)


_USUAL_WINDOW = 8000  # tokens; a guess, because services do not report their limit


class Service(Protocol):
    name: str
    max_texts: int  # in one request
    max_characters: int  # the same, though a longer text may go alone
    instructed: bool = False
    usage: tuple[int, int] = 0, 0

    def answer(self, texts: list[str], job: Job) -> list[str]: ...


class ServiceGenerator(Generator):
    def __init__(self, service: Service, jobs: int, skip_invalid: bool) -> None:
        self._service = service
        self.instructed = service.instructed
        self._jobs = jobs
        self._skip_invalid = skip_invalid

    def generate(
        self, texts: Sequence[str], job: Job, options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        """A request starts only once the caller has dealt with the reply whose place it takes, so
        no reply waits unsaved. After a failure none starts, and those under way are delivered.
        """
        lines = [" ".join(text.split()) if job.by_segment else text for text in texts]
        lines = list(map(without_surrogates, lines))
        results: SimpleQueue[Finished | Exception] = SimpleQueue()

        def work(places: range) -> None:
            try:
                results.put(self._request(lines, places, job))
            except Exception as error:  # raised again in the caller's thread
                results.put(error)

        batches, running = self._batches(lines), 0
        failures: list[Exception] = []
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
            else:
                yield result
        if failures:
            raise failures[0]

    def check(self, job: Job) -> Warnings:
        directed(job)
        return ()

    def window(self, job: Job) -> int:
        return _USUAL_WINDOW

    def count_tokens(self, text: str, job: Job) -> int:
        """An estimate: one for a Chinese character, and one for three Latin letters."""
        return math.ceil(len(text.encode("utf-8", "replace")) / 3)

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

    def _request(self, lines: list[str], places: range, job: Job) -> Finished:
        sent = lines[places.start : places.stop]
        try:
            replies = [reply.strip() for reply in self._service.answer(sent, job)]
            if len(replies) != len(sent):
                raise BadReply(f"gave {len(replies)} translations for {len(sent)} texts")
            if not all(replies):  # its line may have gone to a neighbour, so none is trusted
                raise BadReply(f"gave an empty {'translation' if job.translates else 'reply'}")
        except BadReply as error:
            where = "for the text" if len(sent) == 1 else "in the batch that starts with"
            start = " ".join(sent[0][:60].split())
            message = f'{self._service.name} {error}, {where} "{start}"'
            if not self._skip_invalid:
                raise NclsError(
                    f"{message}; add --skip-invalid to leave such records out"
                ) from None
            if half := len(places) // 2:
                first = self._request(lines, places[:half], job)
                return first | self._request(lines, places[half:], job)
            log.warning("%s", message)
            return {}
        return {place: [Hypothesis(reply)] for place, reply in zip(places, replies, strict=True)}
