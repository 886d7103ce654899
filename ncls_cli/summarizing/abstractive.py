"""A summary that a model writes, with a translator before or after it where it needs one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ncls_cli.backends.local import LocalGenerator
from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_service
from ncls_cli.backends.parts import cut_into_parts
from ncls_cli.backends.routing import Route, find_route
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Job
from ncls_cli.errors import BadSetting
from ncls_cli.summarizing.draft import CUT, Draft, Length
from ncls_cli.summarizing.translating import DraftTranslator
from ncls_cli.text.direction import Direction
from ncls_cli.text.extraction import Extractor
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import script_of, text_length

_MOST_MERGED = 20  # sentences, where only --max-length bounds them
_SHRINKING = 0.8  # a round of merging that leaves more than this would never end
_SAMPLE_CHARACTERS = 2000


@dataclass
class AbstractiveSummarizer:
    models: Models
    name: str
    job: Job  # its prompt and glossary
    translator: DraftTranslator
    length: Length
    context: int | None = None

    def summarize(self, drafts: Sequence[Draft]) -> None:
        groups: dict[Route, list[Draft]] = defaultdict(list)
        for draft in drafts:
            if any(map(str.strip, draft.lines)):
                groups[self._most_direct_route(draft)].append(draft)
        for route, group in groups.items():
            reads = route.job.direction.source_lang
            self.translator.translate([each for each in group if each.language != reads], reads)
            self._write([each for each in group if each.failure is None], route)
            if not self.models.open(self.name).instructed:  # an LLM was told the length
                for draft in group:
                    _shorten(draft, Length(self.length.most_sentences))
        self.translator.translate(drafts)
        for draft in drafts:
            _shorten(draft, Length(None, self.length.max_length))

    def _most_direct_route(self, draft: Draft) -> Route:
        """The translator covers whatever steps this leaves."""
        generator, source, target = self.models.open(self.name), draft.language, draft.target
        length = self.length.in_words(target) if generator.instructed else ""
        kind = "ms" if base_language(source) == base_language(target) else "cls"
        ways: list[tuple[str, str, str | None]] = []
        sample = draft.lines[0][:_SAMPLE_CHARACTERS]
        if not isinstance(generator, LocalGenerator) or generator.can_read(sample):
            ways += [(kind, source, target), ("ms", source, None), ("cls", source, None)]
        for language in ("en", target, "zh"):
            ways += [("ms", language, None), ("cls", language, None)]
        for task, reads, writes in ways:
            job = replace(self.job, task=task, direction=Direction(reads, writes), length=length)
            route = find_route(generator.capabilities, job)
            if route and not route.warnings:
                return route
        raise BadSetting(
            f"{self.name} was not trained to summarize; to use it for translation, give it as "
            "--translator"
        )

    def _write(self, drafts: Sequence[Draft], route: Route) -> None:
        """Each part is summarized. An LLM then merges the results, in one round or more."""
        generator = self.models.open(self.name)
        window = generator.window(route)
        if self.context:  # a service's window is only a guess, which the user may raise
            window = self.context if is_service(self.name) else min(window, self.context)
        count = partial(generator.count_tokens, route=route)
        parts = [cut_into_parts("\n".join(draft.lines), count, window) for draft in drafts]
        runner = Runner(self.models, self.name, route.job)
        results = iter(runner.run([part for each in parts for part in each]))
        again = []
        for draft, each in zip(drafts, parts, strict=True):
            draft.take([next(results) for _ in each], route.target)
            if len(each) == 1 or draft.failure:
                continue
            shrunk = sum(map(count, draft.lines)) <= _SHRINKING * sum(map(count, each))
            if generator.instructed and shrunk:
                again.append(draft)
            else:
                extractor = Extractor("salience", self.length.most_sentences or _MOST_MERGED)
                draft.lines = [extractor.summarize("\n".join(draft.lines))]
        if again:
            job = replace(route.job, task="ms", direction=Direction(route.target, route.target))
            merging = find_route(generator.capabilities, job)
            assert merging, "an LLM does any task"
            self._write(again, merging)


def _shorten(draft: Draft, length: Length) -> None:
    text = "\n".join(draft.lines)
    too_long = text_length(text, script_of(draft.language)) > (length.max_length or len(text))
    if length.sentences or too_long:
        extractor = Extractor("lead", length.sentences, length.max_length, language=draft.language)
        draft.lines = [line for line in extractor.summarize(text).split("\n") if line]
        if extractor.cut:
            draft.warnings += (CUT,)
