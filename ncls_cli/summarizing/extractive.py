"""A summary of the document's own most important sentences, translated."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from ncls_cli.errors import BadRecord, Failure
from ncls_cli.summarizing.draft import CUT, Draft, Length
from ncls_cli.summarizing.translating import DraftTranslator
from ncls_cli.text.extraction import Extractor, Method, cut_to_length
from ncls_cli.text.layout import without_code
from ncls_cli.text.script import CHARACTERS_A_WORD, Script, script_of, text_length
from ncls_cli.text.unpunctuated import break_unpunctuated

_SLACK = 1.3  # a translation's length is only guessed, so more is translated than is likely to fit


@dataclass
class ExtractiveSummarizer:
    translator: DraftTranslator
    length: Length
    method: Method = "salience"

    def summarize(self, drafts: Sequence[Draft]) -> None:
        chosen = list(map(self._choose, drafts))
        for draft, sentences in zip(drafts, chosen, strict=True):
            draft.lines, draft.models = [text for _, text in sentences], [self.method]
        self.translator.translate(drafts)
        for draft, sentences in zip(drafts, chosen, strict=True):
            if draft.failure is None:
                self._cut_to_length(draft)  # the best come first
                ranks = sorted(range(len(draft.lines)), key=lambda rank: sentences[rank][0])
                draft.evidence = [sentences[rank][1] for rank in ranks]
                draft.lines = [draft.lines[rank] for rank in ranks]

    def _choose(self, draft: Draft) -> list[tuple[int, str]]:
        """Sentences with their places, the best first."""
        text, room = break_unpunctuated(without_code("\n".join(draft.lines))), None
        if self.length.max_length:
            growth = _units_a_word(draft.language) / _units_a_word(draft.target)
            room = 1 + int(_SLACK * self.length.max_length * growth)
        extractor = Extractor(
            self.method, self.length.most_sentences, room, language=draft.language
        )
        try:
            chosen = extractor.choose(text, draft.title)
        except BadRecord as error:  # it is over LexRank's limit
            draft.failure = Failure(error)
            return []
        # A sentence is translated whole, and cut only afterwards.
        return Extractor(self.method, 1).choose(text, draft.title) if extractor.cut else chosen

    def _cut_to_length(self, draft: Draft) -> None:
        room, script = self.length.max_length, script_of(draft.language)
        if not room or not draft.lines:
            return
        totals = accumulate(text_length(line, script) for line in draft.lines)
        if count := sum(total <= room for total in totals):
            draft.lines = draft.lines[:count]
        else:
            draft.lines = [cut_to_length(draft.lines[0], room, script)]
            draft.warnings += (CUT,)


def _units_a_word(language: str) -> float:
    return CHARACTERS_A_WORD if script_of(language) == Script.HAN else 1
