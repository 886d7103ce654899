"""Translating the lines of drafts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ncls_cli.backends.masking import in_script_of
from ncls_cli.backends.runner import Runner
from ncls_cli.summarizing.draft import Draft
from ncls_cli.text.criteria import clauses
from ncls_cli.text.direction import Direction
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import Script, detect_script
from ncls_cli.text.sentences import split_sentences

_RUNS_ON = 150  # characters
_CLAUSE_WORDS = 32  # a piece has up to half as many more, which a local model still takes whole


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
            lines = [_in_clauses(line) for draft in group for line in draft.lines]
            contexts = [draft.document for draft in group for _ in draft.lines]
            results = iter(self.runner.run(lines, [direction] * len(lines), contexts))
            for draft in group:
                draft.take([next(results) for _ in draft.lines], direction.target)


def _in_clauses(text: str) -> str:
    """A Chinese sentence may run on for a paragraph, and any translator then drops clauses."""
    if len(text) < _RUNS_ON or detect_script(text) != Script.HAN:
        return text
    sentences = split_sentences(text)
    if all(len(sentence) < _RUNS_ON for sentence in sentences):
        return text
    return "\n".join(
        piece
        for sentence in sentences
        for piece in (clauses(sentence, _CLAUSE_WORDS) if len(sentence) >= _RUNS_ON else [sentence])
    )
