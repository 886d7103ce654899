"""The one place that decides which of a model's tasks does a job, and between which languages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ncls_cli.backends.settings import Job
from ncls_cli.model.config import KINDS, Kind, ModelConfig
from ncls_cli.text.languages import base_language, language_name
from ncls_cli.text.script import script_of
from ncls_cli.warnings import TextWarning, Warnings

_MOST_NAMED = 3  # of a model's languages, in a message


@dataclass(frozen=True)
class Capability:
    """One thing that a model can do. A model lists them with the one that it prefers first."""

    kind: Kind
    reads: tuple[str, ...] = ()  # languages. With none, it reads any.
    writes: tuple[str, ...] = ()  # likewise
    name: str = ""  # of a trained model's task
    # The rest describes pretrained checkpoints, which say less about themselves.
    usual_source: str | None = None  # these two hold where the user names none
    usual_target: str | None = None
    only_by_default: bool = False  # no --task asks for it
    may_read_more: bool = False  # `reads` is only a guess from its vocabulary
    needs_source: bool = False  # it must be told which language it reads
    takes_target: bool = True  # it can be told which language to write


ANY_TASK = tuple(Capability(kind) for kind in KINDS)  # as an LLM does
ANY_TRANSLATION = (Capability("mt"),)


@dataclass(frozen=True)
class Route:
    """How one model does a job for one text."""

    job: Job
    capability: Capability
    source: str | None  # None for text that is to become English, and shows no other language
    target: str
    warnings: Warnings = ()

    @property
    def translates(self) -> bool:
        return self.capability.kind == "mt"


def trained_capabilities(config: ModelConfig) -> list[Capability]:
    capabilities = [
        Capability(
            task.kind, (task.source_lang,), (task.target_lang,), name, None, task.target_lang
        )
        for name, task in config.tasks.items()
    ]
    return sorted(capabilities, key=lambda each: KINDS.index(each.kind))


def find_route(capabilities: Sequence[Capability], job: Job) -> Route | None:
    """None if the model has no such task, or cannot read or write the job's languages.

    English and Chinese are told from each other only by their scripts, which a name or a formula
    can mislead. So a text in the wrong one of those two gets a route with a warning.
    """
    direction = job.direction
    able = [
        each
        for each in _for_task(capabilities, job.task)
        if (_has(each.reads, direction.source_lang) or each.may_read_more)
        and _has(each.writes, direction.target_lang)
    ]
    # A translator never stands in for a summarizer unasked.
    able = [each for each in able if (each.kind == "mt") == (able[0].kind == "mt")]
    reading = [each for each in able if _has(each.reads, direction.language)]
    if not reading and direction.language not in ("en", "zh"):
        able = [each for each in able if each.may_read_more]
    if not able:
        return None
    chosen = reading[0] if reading else max(able, key=lambda each: _reads_script(each, job))

    source = direction.source_lang or chosen.usual_source or direction.source
    if direction.target_lang or chosen.usual_target:
        target = direction.target_lang or chosen.usual_target or ""
    elif chosen.kind == "ms":
        target = source or "en"
    else:
        target = replace(direction, source_lang=source).target
    if chosen.needs_source and job.by_segment and source is None:
        return None

    warnings = []
    if not reading:
        warnings.append(_unread(chosen, direction.language or ""))
    crosses = direction.target_lang or chosen.kind != "ms"
    if crosses and not (chosen.takes_target or job.prompt):
        detail = "the model cannot be told which language to write, so it writes its own"
        warnings.append(TextWarning("language", detail))
    return Route(job, chosen, source, target, tuple(warnings))


def why_no_route(model: str, capabilities: Sequence[Capability], job: Job) -> str:
    """For a job that `find_route` refused."""
    direction, offered = job.direction, _for_task(capabilities, job.task)
    listed = ", ".join(_described(each) for each in offered or capabilities)
    if not offered:
        lack = "was not trained to translate" if job.translates else f'has no task "{job.task}"'
        return f"{model} {lack}; its tasks are {listed}"
    if direction.source is None and offered[0].needs_source:
        return f"give --source-lang, because {model} needs to know the input's language"
    if direction.language and base_language(direction.language) not in ("en", "zh"):
        unread = f"{language_name(direction.language)}, which {model} does not read"
        if not direction.source_lang:
            return f"the text is in {unread}; if it is not, give --source-lang"
        # summarize names the language that it has detected, so this may be a guess too.
        if not any(_has(each.reads, direction.language) or each.may_read_more for each in offered):
            return f"the text is taken to be in {unread}; if it is not, give its --source-lang"
    ends = {"from": direction.source_lang, "into": direction.target_lang}
    asked = " ".join(f"{word} {language}" for word, language in ends.items() if language)
    return f"{model} has no task {asked or 'for this text'}; its tasks are {listed}"


def _for_task(capabilities: Sequence[Capability], task: str | None) -> list[Capability]:
    if task is None:
        return list(capabilities)
    named = [each for each in capabilities if each.name == task]
    return named or [
        each for each in capabilities if each.kind == task and not each.only_by_default
    ]


def _has(languages: tuple[str, ...], wanted: str | None) -> bool:
    if wanted is None or not languages:
        return True
    return base_language(wanted) in map(base_language, languages)


def _reads_script(capability: Capability, job: Job) -> bool:
    return script_of(job.direction.language or "en") in map(script_of, capability.reads)


def _unread(capability: Capability, language: str) -> TextWarning:
    detail = f"the input is in {base_language(language)}, which the model does not read"
    reads = _languages(capability.reads)
    return TextWarning(
        "language",
        detail,
        f"{{count}} of {{total}} inputs do not look like {reads}, which it reads",
    )


def _described(capability: Capability) -> str:
    languages = f"{_languages(capability.reads)} to {_languages(capability.writes)}"
    if capability.name:
        return f"{capability.name} ({capability.kind}, {languages})"
    return f"{capability.kind} ({languages})"


def _languages(codes: tuple[str, ...]) -> str:
    languages = sorted(set(map(base_language, codes)))
    if len(languages) > _MOST_NAMED:
        return f"one of {len(languages)} languages"
    return " or ".join(languages) or "any language"
