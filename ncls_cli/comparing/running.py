"""An experiment from start to finish: each system's outputs, and each test set's tables."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from ncls_cli import __version__
from ncls_cli.comparing.experiment import Experiment
from ncls_cli.comparing.origins import DIGITS, named_files
from ncls_cli.comparing.outputs import Outputs, Workspace
from ncls_cli.errors import NclsError, require
from ncls_cli.files import replacing
from ncls_cli.jsonl import Record
from ncls_cli.metrics.scoring import Scorer
from ncls_cli.records import Source, get_segments, write_records
from ncls_cli.reporting.curves import read_curves
from ncls_cli.reporting.latex import as_latex
from ncls_cli.reporting.page import render_page
from ncls_cli.reporting.systems import compare
from ncls_cli.reporting.tables import Table, as_markdown
from ncls_cli.store import file_digest

log = logging.getLogger(__name__)

_WORK = ".work"
_SCORES, _LATEX, _MARKDOWN, _PAGE = "scores.jsonl", "table.tex", "table.md", "report.html"
_RESULTS = (_SCORES, _LATEX, _MARKDOWN, _PAGE)
_EXAMPLES = 25


def run_experiment(experiment: Experiment, scorer: Scorer, out: Path) -> Iterator[list[Record]]:
    """Yield each test set's scores. If a system fails, the others still run, and then it raises.

    The experiment's paths are relative to the working folder.
    """
    _check_inputs(experiment, out)
    failures = []
    with _claimed(out / _WORK) as workspace:
        test_sets = {
            test: workspace.test_set(_read_test_set(path, scorer))
            for test, path in experiment.tests.items()
        }
        for test, test_set in test_sets.items():
            run = _TestRun(experiment, scorer, workspace, test, test_set, out / test)
            if results := run.finish():
                yield results
            failures += run.failures
    if failures:
        raise NclsError(
            f"parts that failed: {len(failures)}. The first was {failures[0]}. Run it again to "
            "do only what is missing"
        )


def _check_inputs(experiment: Experiment, out: Path) -> None:
    """Before anything slow is run."""
    for test, test_path in experiment.tests.items():
        given = (system.outputs_path(test) for system in experiment.systems_for(test).values())
        for path in (Path(test_path), *filter(None, given)):
            if not path.is_file():
                raise NclsError(f"there is no file {path.absolute()}")
            for name in experiment.tests:
                folder = (out / name).resolve()
                is_ours = path.resolve() in [folder / each for each in _RESULTS]
                require(
                    not (is_ours or path.resolve().is_relative_to(folder / "outputs")),
                    f"{path} is an input, where results would be written; choose another --out",
                )


@contextmanager
def _claimed(folder: Path) -> Iterator[Workspace]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise NclsError(f"another ncls compare is writing to {folder.parent}") from None
    with held:
        yield Workspace(folder)


def _read_test_set(path: str, scorer: Scorer) -> Iterator[Record]:
    def with_references(record: Record) -> Record:
        for name in scorer.references_of(record):
            get_segments(record, name, '--reference in "score"')
        return record

    count = 0
    for record in Source([path]).read(with_references):
        count += 1
        yield record
    if not count:
        raise NclsError(f"{path}: there are no records")


class _TestRun:
    """All the systems on one test set."""

    def __init__(
        self,
        experiment: Experiment,
        scorer: Scorer,
        workspace: Workspace,
        test: str,
        test_set: Path,
        folder: Path,
    ) -> None:
        self._experiment, self._scorer, self._workspace = experiment, scorer, workspace
        self._test, self._test_set, self._folder = test, test_set, folder
        self.failures: list[str] = []

    def finish(self) -> list[Record]:
        """The scores. If a part fails there are none, and no earlier ones are left to mislead."""
        made, systems = {}, self._experiment.systems_for(self._test)
        # Files of outputs come first, so that a misaligned one is told of before any slow model.
        for name, system in sorted(systems.items(), key=lambda each: each[1].run is not None):
            with self._noting_failure(name):
                made[name] = self._workspace.outputs(name, system, self._test, self._test_set)
                self._publish(made[name].path, self._outputs_path(name))
        if not self.failures:
            with self._noting_failure("scoring"):
                return self._scores({name: made[name] for name in systems})
        self._withdraw_results()
        return []

    def _scores(self, made: Mapping[str, Outputs]) -> list[Record]:
        options = self._experiment.score_options
        systems = [[name, file_digest(each.path), each.signature] for name, each in made.items()]
        test = self._test, file_digest(self._test_set)
        made_from = [__version__, test, systems, options, named_files(options)]
        entry = self._workspace.store.entry("scores", made_from, partial(self._score, made))
        for name in _RESULTS:
            self._publish(entry / name, self._folder / name)
        return list(Source([str(entry / _SCORES)]).read(dict))

    def _score(self, made: Mapping[str, Outputs], folder: Path) -> None:
        log.info("%s: scoring", self._test)
        sources = [Source([str(self._outputs_path(name))]) for name in made]
        comparison = compare(sources, self._scorer, list(made))
        test = f"test:{self._test}@{file_digest(self._test_set)[:DIGITS]}"
        for result in comparison.results:
            result["signature"] += f"|{test}"
            result["system_signature"] = made[result["file"]].signature
        with (folder / _SCORES).open("wb") as stream:
            named = ({"test": self._test, "system": r["file"], **r} for r in comparison.results)
            write_records(named, stream)
        table = Table(comparison.results, self._scorer.labels)
        (folder / _LATEX).write_bytes(as_latex(table))
        (folder / _MARKDOWN).write_bytes(as_markdown(table))
        examples = comparison.sample(_EXAMPLES, self._scorer.seed)
        (folder / _PAGE).write_bytes(render_page(comparison, read_curves([], []), examples))

    def _outputs_path(self, name: str) -> Path:
        return self._folder / "outputs" / f"{name}.jsonl"

    def _publish(self, source: Path, target: Path) -> None:
        if target.is_file() and file_digest(target) == file_digest(source):
            return
        if target.parent != self._folder:  # the scores were of other outputs
            self._withdraw_results()
        with replacing(target) as (partial_copy,):
            shutil.copyfile(source, partial_copy)

    def _withdraw_results(self) -> None:
        for name in _RESULTS:
            (self._folder / name).unlink(missing_ok=True)

    @contextmanager
    def _noting_failure(self, part: str) -> Iterator[None]:
        try:
            yield
        except NclsError as error:
            self.failures.append(f"{self._test}, {part}: {error}")
            log.error("%s", self.failures[-1])
