"""Which task a model does for a job, and whether it can read that job's language."""

from collections.abc import Callable

from ncls_cli.backends.settings import Job
from ncls_cli.errors import BadSetting, require
from ncls_cli.model.config import KINDS, Kind, ModelConfig, TaskConfig
from ncls_cli.model.pretrained.checkpoint import Pretrained
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import script_of
from ncls_cli.warnings import TextWarning, Warnings

Chooser = Callable[[Job], tuple[TaskConfig, Warnings]]


def choose_trained_task(config: ModelConfig, job: Job) -> tuple[TaskConfig, Warnings]:
    """Narrow a model's tasks by the user's flags, and then by the text's language or its script."""
    direction = job.direction
    matching = [
        task
        for name, task in config.tasks.items()
        if (name == job.task if job.task in config.tasks else job.task in (None, task.kind))
        and _agree(direction.source_lang, task.source_lang)
        and _agree(direction.target_lang, task.target_lang)
    ]
    if not matching:
        offered = ", ".join(
            f"{name} ({each.kind}, {each.source_lang} to {each.target_lang})"
            for name, each in config.tasks.items()
        )
        translates = any(each.kind == "mt" for each in config.tasks.values())
        cause = "the model has no task that matches the requested task and languages"
        if job.translates and not translates:
            cause = "the model was not trained to translate"
        raise BadSetting(f"{cause}; its tasks are {offered}")
    # Cross-lingual comes first. A translator never stands in for a summarizer unasked.
    matching.sort(key=lambda task: KINDS.index(task.kind))
    task = max(
        (task for task in matching if (task.kind == "mt") == (matching[0].kind == "mt")),
        key=lambda task: (
            _agree(direction.language, task.source_lang),
            direction.source_script == script_of(task.source_lang),
        ),
    )
    return task, _unless_read(direction, {base_language(task.source_lang)})


def make_pretrained_task(model: Pretrained, job: Job) -> tuple[TaskConfig, Warnings]:
    """In the checkpoint's own token ids."""
    require(job.task in (None, *KINDS), "--task must be cls, ms or mt for a pretrained model")
    usual: Kind = "mt" if model.family.translates else "cls" if model.start_tokens else "ms"
    kind = next((kind for kind in KINDS if kind == job.task), usual)
    direction = job.direction
    if mismatch := model.mismatch(direction.source_lang, direction.target_lang):
        raise BadSetting(mismatch)
    if warnings := _unless_read(direction, model.reads):
        direction = direction.by_script()
    source = direction.source_lang or model.languages[0]
    target = direction.target_lang or model.languages[1]
    as_saved = job.task is None  # then a fine-tuned mBART keeps to its own languages
    saved_source, saved_target = model.saved_languages
    if saved_source and as_saved:
        source = source or (None if base_language(saved_source) == "en" else saved_source)
        target = target or saved_target
    unknown = saved_source and job.by_segment and direction.source is None
    require(
        not unknown, f"give --source-lang, because {model.name} needs to know the input's language"
    )

    prompt = model.family.prompts.get(kind, "") if job.prompt is None else job.prompt
    told = model.family.translates or model.start_tokens or job.prompt or "{target}" in prompt
    if not told and (direction.target_lang or kind != "ms"):
        detail = (
            f"{model.name} cannot be told which language to write, so it uses the one that it was "
            "trained on"
        )
        warnings += (TextWarning("language", detail),)
    language = source or direction.language or "en"
    if not target and model.start_tokens and kind != "ms":
        target = direction.for_reader().target
    if not target and not (as_saved and model.names_its_target):
        target = language if kind == "ms" else (Direction(source) if source else direction).target
    return model.task(kind, language, target, prompt), warnings


def _agree(wanted: str | None, language: str) -> bool:
    return wanted is None or base_language(wanted) == base_language(language)


def _unless_read(direction: Direction, languages: set[str]) -> Warnings:
    if not languages or not direction.language or base_language(direction.language) in languages:
        return ()
    found, own = base_language(direction.language), " or ".join(sorted(languages))
    what = (
        f"look like {own}, which this task reads"
        if len(languages) < 4
        else "look like any language that the model reads"
    )
    detail = f"the input is in {found}, which the model does not read"
    return (TextWarning("language", detail, f"{{count}} of {{total}} inputs do not {what}"),)
