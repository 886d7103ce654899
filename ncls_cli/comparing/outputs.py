"""Making a system's outputs for a test set. What an earlier run finished is not made again."""

import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import ncls_cli
from ncls_cli.comparing.experiment import Command, System
from ncls_cli.comparing.origins import DIGITS, MODELS_LOG, model_version, named_files
from ncls_cli.corpus.importers.plain import read_outputs
from ncls_cli.documents import holds_records
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.inputs import Files
from ncls_cli.jsonl import Record
from ncls_cli.records import Source, write_records
from ncls_cli.store import Store, file_digest

log = logging.getLogger(__name__)

_RECORDS, _MODELS = "records.jsonl", "models.jsonl"
_TAKE_A_CACHE = ("decode", "translate", "summarize", "rtt-filter")
_OF_AN_EARLIER_SYSTEM = ("output", "warnings", "evidence", "models", "nbest")
_SETTINGS = ("NCLS_MODEL", "OPENAI_BASE_URL")  # variables that choose a model
_URL = re.compile(r"(https?://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?")


@dataclass(frozen=True)
class Outputs:
    path: Path
    signature: str  # how they were made


class Workspace:
    """Holds the records that each step wrote, so pipelines that begin alike share their start."""

    def __init__(self, folder: Path) -> None:
        self.store = Store(folder)
        self._cache = folder / "cache.db"
        for unfinished in folder.glob(".partial-*"):
            shutil.rmtree(unfinished, ignore_errors=True)

    def test_set(self, records: Iterable[Record]) -> Path:
        """The records without any earlier output, which the pipe rule would read."""
        clean = (
            {key: value for key, value in record.items() if key not in _OF_AN_EARLIER_SYSTEM}
            if "output" in record
            else record
            for record in records
        )
        return self.store.entry("test", None, partial(_write, clean)) / _RECORDS

    def outputs(self, name: str, system: System, test: str, test_set: Path) -> Outputs:
        if given := system.outputs_path(test):
            entry = self.store.entry("given", None, partial(_write, _joined(test_set, given)))
            return Outputs(entry / _RECORDS, f"outputs:{given}@{file_digest(given)[:DIGITS]}")
        path, models, files = test_set, list[str](), dict[str, str]()
        commands = system.commands(test)
        for command in commands:
            entry = self._step(f"{test}, {name}", command, path)
            path = entry / _RECORDS
            models += [each["shown"] for each in _models_of(entry)]
            files |= named_files(command[1:])
        parts = [f"run:{' | '.join(map(_shown, commands))}"]
        if models:
            parts.append(f"models:{', '.join(dict.fromkeys(models))}")
        if listed := [f"{f}@{v}" for f, v in files.items() if f"{f}@{v}" not in " ".join(models)]:
            parts.append(f"files:{', '.join(listed)}")
        return Outputs(path, "|".join(parts))

    def _step(self, label: str, command: Command, source: Path) -> Path:
        settings = [*map(os.environ.get, _SETTINGS), Path("model").is_dir()]  # the default model
        files = named_files(command[1:])
        made_from = [ncls_cli.__version__, file_digest(source), command, files, settings]
        run = partial(self._run, label, command, source)
        entry = self.store.entry("step", made_from, run)
        if any(
            m["version"] != model_version(m["name"], m["checkpoint"]) for m in _models_of(entry)
        ):
            shutil.rmtree(entry)
            entry = self.store.entry("step", made_from, run)
        return entry

    def _run(self, label: str, command: Command, source: Path, folder: Path) -> None:
        """In a process of its own, so that one system's models are gone before the next's load."""
        shown, started = f"{label}: ncls {_shown(command)}", time.monotonic()
        log.info("%s", shown)
        name, *options = command
        if name in _TAKE_A_CACHE:  # so a step that is killed keeps its work; the user's own wins
            options = ["--cache", str(self._cache), *options]
        (folder / _MODELS).touch()
        # -P keeps the experiment's folder off Python's path, and this very package goes on it.
        launcher = (
            f"import runpy, sys; sys.path.append({str(Path(ncls_cli.__file__).parents[1])!r}); "
            "runpy.run_module('ncls_cli', run_name='__main__')"
        )
        with source.open("rb") as stdin, (folder / _RECORDS).open("wb") as stdout:
            done = subprocess.run(
                [sys.executable, "-P", "-c", launcher, name, *options],
                stdin=stdin,
                stdout=stdout,
                env={**os.environ, MODELS_LOG: str(folder / _MODELS)},
            )
        if done.returncode:
            raise NclsError(f"ncls {_shown(command)} failed with status {done.returncode}")
        log.info("%s: took %.1f s", label, time.monotonic() - started)


def _shown(command: Command) -> str:
    """A signature is published, and the user or the query of a URL may be a key."""
    return shlex.join(_URL.sub(r"\1\2", word) for word in command)


def _models_of(entry: Path) -> list[Record]:
    return list(Source([str(entry / _MODELS)]).read(dict))


def _write(records: Iterable[Record], folder: Path) -> None:
    with (folder / _RECORDS).open("wb") as stream:
        write_records(records, stream)


def _joined(test_set: Path, given: Path) -> Iterator[Record]:
    """The test set's records, each with another tool's output."""
    if holds_records(str(given)):
        yield from _joined_records(list(Source([str(test_set)]).read(dict)), given)
        return
    try:
        for entry in read_outputs(Files([str(test_set), str(given)])):
            if isinstance(entry.content, BadRecord):
                raise entry.content
            yield entry.content
    except NclsError as error:
        raise NclsError(str(error).replace(str(test_set), "the test set")) from None


def _joined_records(tests: list[Record], given: Path) -> Iterator[Record]:
    """They are paired by `id` where both have the same ones, and else by their order."""
    theirs = list(Source([str(given)]).read(dict))
    if len(theirs) != len(tests):
        raise NclsError(f"{given} has {len(theirs)} records, and the test set has {len(tests)}")
    by_id = {str(record["id"]): record for record in theirs if "id" in record}
    if len(by_id) == len(tests) and by_id.keys() == {str(each.get("id")) for each in tests}:
        theirs = [by_id[str(record["id"])] for record in tests]
    for number, (ours, record) in enumerate(zip(tests, theirs, strict=True), 1):
        for field in ("id", "document"):
            if field in ours and field in record and str(ours[field]) != str(record[field]):
                raise NclsError(f"{given}: record {number} has another {field} than the test set's")
        yield record | ours
