"""The one loop over records. Each comes out with its result, or is named with its error."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from ncls_cli.errors import Failure, NclsError
from ncls_cli.jsonl import Record
from ncls_cli.records import Located, write_records

log = logging.getLogger(__name__)

# It gives a new record or a failure for each record of a window, and changes none of them.
Step = Callable[[list[Record]], Sequence[Record | Failure]]

# Users' records may have a field called "error" too, and this tells ours from theirs.
_OURS = "ncls: "
_THEIRS = "input_error"  # where theirs waits while ours has its place


@dataclass
class FailureLog:
    """The records that could not be done."""

    skip: bool = False  # with --skip-invalid they are only warned of
    stream: IO[bytes] | None = None  # gets each with its `error`, ready to be run again
    count: int = 0
    first: str = ""
    listeners: list[Callable[[Located[Record], Failure], None]] = field(default_factory=list)

    def add(self, item: Located[Record], failure: Failure) -> None:
        if self.stream:
            write_records([_with_error(item.value, failure)], self.stream)
        if failure.fatal:  # it is told once, when the run stops
            return
        for listener in self.listeners:
            listener(item, failure)
        name = item.place
        if "id" in item.value and str(item.value["id"]) != name:
            name += f" (id {str(item.value['id'])[:200]})"
        message = f"{name}: {failure.error}"
        self.count, self.first = self.count + 1, self.first or message
        if self.skip:
            log.warning("skipped %s", message)
        else:
            log.error("%s", message)

    def finish(self) -> None:
        """Fail the run, now that all the others are done."""
        if self.count and self.skip:
            log.warning("records skipped: %d", self.count)
        elif self.count:
            raise NclsError(f"records that failed: {self.count}. The first was {self.first}")


class Unread(NamedTuple):
    """An input that failed before its step could take it."""

    item: Located[Record]  # of a file, only its id
    failure: Failure


Window = Sequence[Located[Record] | Unread]


class Outcome(NamedTuple):
    """An input, and what became of it."""

    item: Located[Record]
    result: Record | Failure

    def as_record(self) -> Record:
        """The result, or else the input with its `error`."""
        if isinstance(self.result, Failure):
            return _with_error(self.item.value, self.result)
        return self.result


def process(windows: Iterable[Window], step: Step, failures: FailureLog) -> Iterator[list[Record]]:
    """Each window's results, in order. A fatal failure is raised after its window's."""
    return report((outcomes_of(window, step) for window in windows), failures)


def outcomes_of(window: Window, step: Step) -> list[Outcome]:
    """Run the step on those inputs that are records, and give an outcome for every input."""
    items = {
        place: Located(_without_error(each.value), each.place)
        for place, each in enumerate(window)
        if isinstance(each, Located)
    }
    results = step([item.value for item in items.values()]) if items else []
    found = dict(zip(items, results, strict=True))
    return [
        Outcome(*each) if isinstance(each, Unread) else Outcome(items[place], found[place])
        for place, each in enumerate(window)
    ]


def report(windows: Iterable[list[Outcome]], failures: FailureLog) -> Iterator[list[Record]]:
    """Pass on the results, and log the failures."""
    for outcomes in windows:
        done, fatal = [], None
        for item, result in outcomes:
            if isinstance(result, Failure):
                failures.add(item, result)
                if result.fatal:
                    fatal = result.error
            else:
                done.append(result)
        yield done
        if fatal:
            raise fatal


def _with_error(record: Record, failure: Failure) -> Record:
    record = _without_error(record)
    theirs = {_THEIRS: record["error"]} if "error" in record else {}
    return {**record, **theirs, "error": f"{_OURS}{failure.error}"}


def cause_of_failure(record: Record) -> str | None:
    """Why we could not do this record, if we have marked it as failed."""
    error = record.get("error")
    return error.removeprefix(_OURS) if isinstance(error, str) and error.startswith(_OURS) else None


def _without_error(record: Record) -> Record:
    if cause_of_failure(record) is None:
        return record
    record = {key: value for key, value in record.items() if key != "error"}
    if _THEIRS in record:
        record["error"] = record.pop(_THEIRS)
    return record
