"""Translating the lines of drafts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ncls_cli.backends.generator import Hypothesis
from ncls_cli.backends.masking import in_script_of
from ncls_cli.backends.runner import Result, Runner
from ncls_cli.summarizing.draft import Draft
from ncls_cli.text.direction import Direction
from ncls_cli.text.identification import identify_language
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import detect_script, has_han, script_of


@dataclass
class DraftTranslator:
    runner: Runner

    def translate(self, drafts: Sequence[Draft], language: str | None = None) -> None:
        """Into this language, or else into each draft's target."""
        groups = defaultdict(list)
        for draft in drafts:
            target = language or draft.target
            if base_language(draft.language) == base_language(target):
                draft.lines = [in_script_of(target, line) for line in draft.lines]
            elif draft.lines and draft.failure is None:
                groups[Direction(draft.language, target)].append(draft)
        for direction, group in groups.items():
            # As sentences, and not as a list, so that a long one is translated in pieces.
            lines = [line for draft in group for line in draft.lines]
            kept = {line: _as_it_is(line, direction) for line in lines}
            wanted = [line for line in lines if not kept[line]]
            results = iter(self.runner.run(wanted, [direction] * len(wanted)))
            for draft in group:
                draft.take([kept[line] or next(results) for line in draft.lines], direction.target)


def _as_it_is(line: str, direction: Direction) -> Result | None:
    """A bilingual document has sentences that need no translation, and that one would garble."""
    target, script = direction.target, script_of(direction.target)
    if script_of(direction.language or "") == script or detect_script(line) != script:
        return None
    if identify_language(line) != base_language(target) or (target == "en" and has_han(line)):
        return None
    text = in_script_of(target, line)
    return Result(text, [line], [[Hypothesis(text)]], target)
