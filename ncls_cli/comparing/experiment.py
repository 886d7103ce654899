"""An experiment's file: its test sets, its systems and how they are scored."""

import shlex
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ncls_cli.errors import BadSetting, require
from ncls_cli.schema import from_table

EXAMPLE = Path(__file__).with_name("example.toml")

Command = list[str]  # the arguments of ncls

_SHELL_MARKS = "|<>;&"
_LONGEST_NAME = 200  # bytes, which leaves room for a suffix in a file's name


@dataclass(frozen=True)
class System:
    run: str | None = None  # a pipeline of ncls commands
    outputs: str | None = None  # or a file that another tool wrote
    tests: list[str] | None = None  # all of them, unless it says

    def commands(self, test: str) -> list[Command]:
        pipeline = _split_pipeline(self.run) if self.run is not None else []
        return [[word.replace("{test}", test) for word in command] for command in pipeline]

    def outputs_path(self, test: str) -> Path | None:
        return None if self.outputs is None else Path(self.outputs.replace("{test}", test))


@dataclass(frozen=True)
class Experiment:
    tests: dict[str, str]  # each one's file
    systems: dict[str, System]
    score: str = ""  # options of ncls score

    def systems_for(self, test: str) -> dict[str, System]:
        """In the file's order, so the first is the baseline."""
        return {n: s for n, s in self.systems.items() if s.tests is None or test in s.tests}

    @property
    def score_options(self) -> list[str]:
        return _words(self.score)


def read_experiment(path: Path) -> Experiment:
    """BadSetting names the file, and the first thing in it that cannot work."""
    try:
        experiment = from_table(Experiment, tomllib.loads(path.read_text("utf-8-sig")))
        _check(experiment)
    except UnicodeDecodeError:
        raise BadSetting(f"{path} is not UTF-8") from None
    except (tomllib.TOMLDecodeError, BadSetting) as error:
        raise BadSetting(f"{path}: {error}") from None
    return experiment


def _check(experiment: Experiment) -> None:
    require(bool(experiment.tests), "[tests] names no test set")
    _check_names(experiment.tests)
    _check_names(experiment.systems)
    _words(experiment.score)
    for name, system in experiment.systems.items():
        require(
            (system.run is None) != (system.outputs is None),
            f'the system "{name}" needs either "run" or "outputs"',
        )
        for test in system.tests or ():
            require(test in experiment.tests, f'the system "{name}" names an unknown test "{test}"')
        system.commands("")
    for test in experiment.tests:
        require(bool(experiment.systems_for(test)), f'no system runs on the test set "{test}"')


def _check_names(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        is_plain = name.isprintable() and "/" not in name and not name.startswith(".")
        require(
            is_plain and 0 < len(name.encode()) <= _LONGEST_NAME,
            f'"{name}" names a file, so it must be short, have no "/" and not start with "."',
        )
        require(name.casefold() not in seen, f'"{name}" differs from another name only in case')
        seen.add(name.casefold())


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line.replace("\\\n", " "), posix=True, punctuation_chars=_SHELL_MARKS)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError as error:
        raise BadSetting(f'cannot read "{line}" ({error})') from None


def _split_pipeline(line: str) -> list[Command]:
    """Quotes group words as in a shell, but no shell runs it. The word `ncls` is optional."""
    commands: list[Command] = [[]]
    for word in _words(line):
        if word == "|":
            commands.append([])
        elif word and not word.strip(_SHELL_MARKS):
            raise BadSetting(
                f'"{line}" has "{word}", but commands can only be joined by "|". The first reads '
                "the test set, and the last one's records are the outputs"
            )
        elif commands[-1] or word != "ncls":
            commands[-1].append(word)
    require(all(commands), f'"{line}" has an empty command')
    return commands
