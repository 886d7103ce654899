"""The translator of `summarize`: the one that was named, or else the best that is available."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ncls_cli.backends.generator import Hypothesis
from ncls_cli.backends.guard import in_script_of
from ncls_cli.backends.models import Models, default_translator
from ncls_cli.backends.names import STARTER
from ncls_cli.backends.runner import Result, Runner
from ncls_cli.backends.settings import Job
from ncls_cli.errors import BadSetting
from ncls_cli.summarizing.draft import Draft
from ncls_cli.text.direction import Direction
from ncls_cli.text.identification import identify_language
from ncls_cli.text.languages import base_language, language_name
from ncls_cli.text.script import detect_script, has_han, script_of
from ncls_cli.warnings import Tally, TextWarning

log = logging.getLogger(__name__)


@dataclass
class Translation:
    models: Models
    name: str | None
    job: Job
    _chosen: dict[Direction, str] = field(default_factory=dict)

    def translate(self, drafts: Sequence[Draft], targets: Sequence[str]) -> None:
        """Each draft's lines, into its target. One that is there already needs no model."""
        groups = defaultdict(list)
        for draft, target in zip(drafts, targets, strict=True):
            if base_language(draft.language) == base_language(target):
                draft.lines = [in_script_of(target, line) for line in draft.lines]
            elif draft.lines and not draft.skipped:
                groups[Direction(draft.language, target)].append(draft)
        for direction, own in groups.items():
            name = self._translator(direction)
            runner = Runner(self.models, name, replace(self.job, direction=direction))
            try:
                runner.check()
            except BadSetting:
                runner.check(Direction(None, direction.target))  # raises if it lacks the target too
                source = language_name(direction.language or "")
                detail = f"{name} does not read {source}, so the text was not translated"
                for draft in own:
                    draft.warnings += (TextWarning("language", detail),)
                continue
            # As sentences, and not as a list, so that a long one is translated in pieces.
            lines = [line for draft in own for line in draft.lines]
            kept = {line: _as_it_is(line, direction) for line in lines}
            results = runner.run([line for line in lines if not kept[line]], Tally())
            for draft in own:
                draft.take(
                    [kept[line] or next(results) for line in draft.lines], name, direction.target
                )

    def _translator(self, direction: Direction) -> str:
        if self.name is None and direction not in self._chosen:
            from ncls_cli.model.pretrained.hub import is_available

            self._chosen[direction] = best = default_translator(direction)
            if is_available(best):
                log.info("translating with %s", best)
            else:
                self._chosen[direction] = STARTER
                message = (
                    "%s cannot be downloaded, so the translator is starter, the bundled model, "
                    "which is much weaker"
                )
                log.warning(message, best)
        return self._chosen[direction] if self.name is None else self.name


def _as_it_is(line: str, direction: Direction) -> Result | None:
    """A bilingual document has sentences that need no translation, and that one would garble."""
    target = direction.target
    if script_of(direction.language or "") == script_of(target) or detect_script(line) != script_of(
        target
    ):
        return None
    if identify_language(line) != base_language(target) or (target == "en" and has_han(line)):
        return None
    text = in_script_of(target, line)
    return Result(text, [line], [[Hypothesis(text)]])
