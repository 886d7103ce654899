"""The two ways from a document to a summary: choosing its sentences, and having a model write."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

from ncls_cli.backends.local import LocalGenerator
from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_service
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Job
from ncls_cli.errors import BadSetting
from ncls_cli.summarizing.draft import Draft, Length
from ncls_cli.summarizing.parts import cut_into_parts
from ncls_cli.summarizing.translating import Translation
from ncls_cli.text.direction import Direction
from ncls_cli.text.extraction import Extractor, cut_to_length
from ncls_cli.text.languages import base_language
from ncls_cli.text.layout import without_code
from ncls_cli.text.script import CHARACTERS_A_WORD, Script, script_of, text_length
from ncls_cli.warnings import Tally, TextWarning

_CUT = TextWarning("truncated", "the summary was cut inside a sentence, to fit --max-length")
_SLACK = 1.3  # a translation's length is only guessed, so more is translated than is likely to fit
_MOST_MERGED = 20  # sentences, where only --max-length bounds them
_SHRINKING = 0.8  # a round of merging that leaves more than this would never end


@dataclass
class Choosing:
    translation: Translation
    length: Length

    def summarize(self, drafts: Sequence[Draft], targets: Sequence[str]) -> None:
        places = []
        for draft, target in zip(drafts, targets, strict=True):
            chosen = self._choose(draft, target)
            places.append([place for place, _ in chosen])
            draft.lines = draft.evidence = [sentence for _, sentence in chosen]
        self.translation.translate(drafts, targets)
        for draft, own in zip(drafts, places, strict=True):
            count = self._how_many_fit(draft)  # the best come first
            kept = sorted(range(count), key=own.__getitem__)
            draft.evidence = [(draft.evidence or [])[rank] for rank in kept]
            draft.lines = [draft.lines[rank] for rank in kept]

    def _choose(self, draft: Draft, target: str) -> list[tuple[int, str]]:
        text, most = without_code("\n".join(draft.lines)), self.length.max_length
        units = [
            CHARACTERS_A_WORD if script_of(x) == Script.HAN else 1 for x in (draft.language, target)
        ]
        room = most and 1 + int(_SLACK * most * units[0] / units[1])
        extractor = Extractor("salience", self.length.most_sentences, room, language=draft.language)
        chosen = extractor.choose(text)
        # A sentence is translated whole, and cut only afterwards.
        return Extractor("salience", 1).choose(text) if extractor.cut else chosen

    def _how_many_fit(self, draft: Draft) -> int:
        if not (room := self.length.max_length) or not draft.lines:
            return len(draft.lines)
        script = script_of(draft.language)
        count = sum(
            total <= room for total in accumulate(text_length(x, script) for x in draft.lines)
        )
        if not count:
            draft.lines = [cut_to_length(draft.lines[0], room, script)]
            draft.warnings += (_CUT,)
        return max(count, 1)


@dataclass
class Writing:
    models: Models
    name: str
    job: Job  # its prompt and glossary
    translation: Translation
    length: Length
    context: int | None = None

    def summarize(self, drafts: Sequence[Draft], targets: Sequence[str]) -> None:
        groups: dict[Job, list[Draft]] = defaultdict(list)
        for draft, target in zip(drafts, targets, strict=True):
            if any(map(str.strip, draft.lines)):
                groups[self._job_for(draft, target)].append(draft)
        instructed = self.models.open(self.name).instructed
        for job, own in groups.items():
            reads = job.direction.source_lang or ""
            foreign = [draft for draft in own if draft.language != reads]
            self.translation.translate(foreign, [reads] * len(foreign))
            self._write(own, job)
            for draft in () if instructed else own:
                self._shorten(draft, Length(self.length.most_sentences))
        self.translation.translate(drafts, targets)
        for draft in drafts:
            self._shorten(draft, Length(None, self.length.max_length))

    def _job_for(self, draft: Draft, target: str) -> Job:
        """The most direct job that the model can do. The translator covers the remaining steps."""
        generator, source = self.models.open(self.name), draft.language
        kind = "ms" if base_language(source) == base_language(target) else "cls"
        direct = replace(self.job, task=kind, direction=Direction(source, target))
        if not isinstance(generator, LocalGenerator):
            return replace(direct, length=self.length.in_words(target))
        sources = [source] * generator.can_read(draft.lines[0][:2000]) + ["en", target, "zh"]
        ways: list[tuple[str, str, str | None]] = [(kind, source, target)] * (sources[0] == source)
        ways += [(each, language, None) for language in sources for each in ("ms", "cls")]
        for task, reads, writes in ways:
            job = replace(self.job, task=task, direction=Direction(reads, writes))
            with suppress(BadSetting):
                if not generator.check(job):
                    return job
        raise BadSetting(
            f"{self.name} was not trained to summarize; to use it for translation, give it as "
            "--translator"
        )

    def _write(self, drafts: Sequence[Draft], job: Job) -> None:
        """Each part is summarized. An LLM then merges the results, in one round or more."""
        generator, runner = self.models.open(self.name), Runner(self.models, self.name, job)
        window = generator.window(job)
        if self.context:  # a service's window is only a guess, which the user may raise
            window = self.context if is_service(self.name) else min(window, self.context)
        written = runner.written_language(job.direction)
        count = partial(generator.count_tokens, job=job)
        parts = [cut_into_parts("\n".join(draft.lines), count, window) for draft in drafts]
        results = runner.run([part for own in parts for part in own], Tally())
        again = []
        for draft, own in zip(drafts, parts, strict=True):
            draft.take([next(results) for _ in own], self.name, written)
            if len(own) > 1:
                shrunk = sum(map(count, draft.lines)) <= _SHRINKING * sum(map(count, own))
                if generator.instructed and shrunk and not draft.skipped:
                    again.append(draft)
                else:
                    merged = Extractor("salience", self.length.most_sentences or _MOST_MERGED)
                    draft.lines = [merged.summarize("\n".join(draft.lines))]
        if again:
            self._write(again, replace(job, task="ms", direction=Direction(written, written)))

    def _shorten(self, draft: Draft, length: Length) -> None:
        text = "\n".join(draft.lines)
        too_long = text_length(text, script_of(draft.language)) > (length.max_length or len(text))
        if length.sentences or too_long:
            extractor = Extractor(
                "lead", length.sentences, length.max_length, language=draft.language
            )
            draft.lines = list(filter(None, extractor.summarize(text).split("\n")))
            draft.warnings += (_CUT,) * extractor.cut
