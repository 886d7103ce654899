"""From a mode or a config to explicit tasks and the order in which they train."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ncls_cli.errors import require
from ncls_cli.lines import STDIN
from ncls_cli.model.config import KINDS, Kind
from ncls_cli.training.settings import Mode, Phase, Settings, Task

MODES: dict[Mode, list[list[Kind]]] = {
    "tncls": [["cls"]],
    "cls+ms": [["cls", "ms"]],
    "cls+mt": [["cls"], ["mt"]],
    "ms": [["ms"]],
    "mt": [["mt"]],
}


@dataclass(frozen=True)
class Inputs:
    """The files named on the command line."""

    train: Sequence[str] = ()
    valid: Sequence[str] = ()
    mt_data: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    tasks: dict[str, Task]
    phases: list[Phase]  # the last runs to the end
    steps: int | None
    field_flags: dict[str, str]  # for messages: the flag that chose each field
    mt_data: tuple[str, ...]

    def group(self, step: int, progress: float) -> list[str]:
        """The tasks of the update that follows `step` earlier ones."""
        phase = next((phase for phase in self.phases if progress < phase.until), self.phases[-1])
        return phase.cycle[step % len(phase.cycle)]


def make_plan(settings: Settings, inputs: Inputs) -> Plan:
    flags = {}
    if settings.tasks:
        require(settings.mode is None, "give either a mode or tasks, not both")
        require(
            not inputs.mt_data,
            "--mt-data can only be used with --mode cls+mt; in a config file, give each task its "
            "own data",
        )
        declared = settings.tasks
        cycle = settings.cycle or [[name] for name in declared]
    else:
        groups = MODES[settings.mode or "tncls"]
        declared = _mode_tasks(groups, settings, inputs)
        cycle = settings.cycle or [list(group) for group in groups]
        flags = {
            settings.summary_field: "--summary-field",
            settings.target_field: "--target-field",
            settings.source_field: "--source-field",
        }
    # --valid follows the command's own input, for the tasks that the model is chosen by.
    own = [task.kind for task in declared.values() if not task.data]
    require(
        bool(own) or not inputs.train,
        "every task names its own data in the config file, so FILE would not be read; leave it out",
    )
    require(
        bool(own) or not inputs.valid,
        'every task names its own data in the config file; give each a "valid" there instead of '
        "--valid",
    )
    tasks = {}
    for name, task in declared.items():
        if not task.data and task.kind == min(own, key=KINDS.index) and inputs.valid:
            task = replace(task, valid=tuple(inputs.valid))
        if not task.data:
            task = replace(task, data=tuple(inputs.train or [STDIN]))
        tasks[name] = _complete(name, task, settings)
    phases = [*settings.phases, Phase(1.0, cycle)]
    _check(tasks, phases)
    steps = settings.steps
    if settings.steps_per_group and len(cycle) > 1:
        steps = settings.steps_per_group * len(cycle)
    return Plan(tasks, phases, steps, flags, tuple(inputs.mt_data))


def _mode_tasks(groups: list[list[Kind]], settings: Settings, inputs: Inputs) -> dict[str, Task]:
    needs_pairs = settings.mode == "cls+mt"
    require(bool(inputs.mt_data) or not needs_pairs, "--mode cls+mt needs --mt-data FILE")
    require(needs_pairs or not inputs.mt_data, "--mt-data can only be used with --mode cls+mt")
    require(
        settings.mode != "ms" or settings.target_field == Settings.target_field,
        "--mode ms writes the summary, so name its field with --summary-field",
    )
    tasks: dict[str, Task] = {kind: Task(kind) for group in groups for kind in group}
    if needs_pairs:
        tasks["mt"] = Task(
            "mt", tuple(inputs.mt_data), source_field="document", target_field="target"
        )
    return tasks


def _complete(name: str, task: Task, settings: Settings) -> Task:
    monolingual = task.kind == "ms"
    source_lang = task.source_lang or settings.source_lang or ""
    limit = (monolingual and settings.max_summary_length) or settings.max_target_length
    shares = settings.share_decoder and not task.decoder
    return replace(
        task,
        source_field=task.source_field or settings.source_field,
        target_field=task.target_field
        or (settings.summary_field if monolingual else settings.target_field),
        decoder="shared" if shares else task.decoder or name,
        prefix=task.prefix or ((f"<{name}>",) if shares else ()),
        source_lang=source_lang,
        target_lang=task.target_lang
        or (source_lang if monolingual else settings.target_lang or ""),
        max_source_length=task.max_source_length or settings.max_source_length,
        max_target_length=task.max_target_length or limit,
        search=task.search.over(settings.search),
    )


def _check(tasks: dict[str, Task], phases: list[Phase]) -> None:
    require(all(phase.cycle and all(phase.cycle) for phase in phases), "a cycle or group is empty")
    used = {name for phase in phases for group in phase.cycle for name in group}
    for name in sorted(used):
        require(name in tasks, f'the cycle names "{name}"; the tasks are: {", ".join(tasks)}')
    for name in tasks:
        require(name in used, f'the task "{name}" is in no cycle, so it would never train')
    # Tasks that do the same job may pool their data. Others need something to tell them apart.
    first: dict[tuple[str, tuple[str, ...], str], str] = {}
    for name, task in tasks.items():
        other = first.setdefault((task.decoder, task.prefix, task.source_lang), name)
        require(
            (tasks[other].kind, tasks[other].target_lang) == (task.kind, task.target_lang),
            f'"{other}" and "{name}" share a decoder, so they need different prefixes',
        )
