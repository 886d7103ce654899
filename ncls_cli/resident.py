"""Models that stay loaded for many calls, as in a `Pipeline` or a server, and their steps."""

from dataclasses import dataclass, replace
from functools import lru_cache

from ncls_cli.backends.names import is_service
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Job
from ncls_cli.checking.checker import Checker
from ncls_cli.checking.step import CheckStep
from ncls_cli.errors import Failure, require
from ncls_cli.model_step import ModelStep
from ncls_cli.records import Pipe
from ncls_cli.search.options import SearchOptions
from ncls_cli.summarizing.draft import Length
from ncls_cli.summarizing.pipeline import SummaryStep
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import is_language
from ncls_cli.warnings import Tally

_KEPT_STEPS = 64
_LONGEST_LANGUAGE = 40  # characters
_SAMPLES = ("The ferry is back in service.", "渡轮已经恢复运营。")


@dataclass(frozen=True)
class Overrides:
    """What one call may choose. None keeps the setting that the models were loaded with."""

    sentences: int | None = None
    max_length: int | None = None
    source_lang: str | None = None
    target_lang: str | None = None

    def __post_init__(self) -> None:
        for name in ("sentences", "max_length"):
            size = getattr(self, name)
            require(size is None or 0 < size <= 10**6, f"{name} must be from 1 to 1,000,000")
        for name in ("source_lang", "target_lang"):
            code = getattr(self, name)
            require(
                code is None or (len(code) <= _LONGEST_LANGUAGE and is_language(code)),
                f"{name} must be a language, such as en, zh or zh-TW",
            )


class Resident:
    """Equal overrides get the very same step, so that a `SharedLoop` runs their calls together."""

    def __init__(self, summary: SummaryStep) -> None:
        self.summary = summary
        if summary.method.translator is not None:
            summary.models.open(summary.method.translator)
        self.summary_step = lru_cache(_KEPT_STEPS)(self._summary_step)
        self.translation_step = lru_cache(_KEPT_STEPS)(self._translation_step)
        self.check_step = lru_cache(_KEPT_STEPS)(self._check_step)

    def warm_up(self) -> None:
        """Load what the first call would wait for. A service is not called, since that costs."""
        step = self.summary_step(Overrides())
        if not any(is_service(name or "") for name in step.method.models):
            for outcome in step([{step.text_field: text} for text in _SAMPLES]):
                if isinstance(outcome, Failure) and outcome.fatal:
                    raise outcome.error

    def _summary_step(self, chosen: Overrides) -> SummaryStep:
        own = self.summary.length
        length = Length(chosen.sentences or own.sentences, chosen.max_length or own.max_length)
        return replace(self.summary, job=self._job(chosen), length=length, tally=Tally())

    def _translation_step(self, chosen: Overrides, field: str) -> ModelStep:
        """As in `ncls translate`, `max_length` counts the tokens of a sentence."""
        method, job = self.summary.method, replace(self._job(chosen), task="mt", by_segment=True)
        if method.model is not None:  # the prompt is for that one
            job = replace(job, prompt=None)
        search = SearchOptions(max_length=chosen.max_length)
        return ModelStep(Runner(self.summary.models, method.translator, job, search), Pipe(field))

    def _check_step(self, chosen: Overrides, is_translation: bool) -> CheckStep:
        job, source = self._job(chosen), self.summary.text_field
        language = job.direction.target_lang
        return CheckStep(Checker(job.glossary), "output", source, language, is_translation)

    def _job(self, chosen: Overrides) -> Job:
        own = self.summary.job.direction
        source = chosen.source_lang or own.source_lang
        target = chosen.target_lang or own.target_lang
        return replace(self.summary.job, direction=Direction(source, target))
