"""A document on its way to a summary, and the length that this may have."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ncls_cli.backends.runner import Result
from ncls_cli.checking.checker import Checker, Pair
from ncls_cli.errors import Failure
from ncls_cli.text.extraction import DEFAULT_SENTENCES
from ncls_cli.text.script import Script, script_of, tidy_spaces
from ncls_cli.warnings import TextWarning, Warnings, merged

CUT = TextWarning("truncated", "the summary was cut inside a sentence, to fit --max-length")


@dataclass
class Draft:
    lines: list[str]
    language: str  # that of the lines, as they now are
    target: str  # that of the summary
    models: list[str] = field(default_factory=list)
    warnings: Warnings = ()
    evidence: list[str] | None = None  # the source's sentences that the lines translate
    failure: Failure | None = None
    title: str = ""  # the document's, in its own language
    document: str = ""  # whole, since it may spell a name outside the lines

    def take(self, results: Sequence[Result | Failure], language: str) -> None:
        """Each result takes the place of a line. An LLM's may have line breaks of its own."""
        self.lines, self.language = [], language
        for result in results:
            if isinstance(result, Failure):
                if self.failure is None or result.fatal:
                    self.failure = result
                continue
            texts = result.texts
            self.lines.append(texts[0] if len(texts) == 1 else tidy_spaces(" ".join(texts)))
            self.warnings = merged([self.warnings, result.warnings])
            if result.model and result.model not in self.models:
                self.models.append(result.model)

    def checked(self, checker: Checker, document: str) -> Warnings:
        """A line that translates one of the document's sentences is compared with that alone."""
        if not self.evidence:
            return checker.check([Pair("\n".join(self.lines).strip(), document, self.target)])[0]
        is_whole = CUT not in self.warnings
        pairs = [
            Pair(line, sentence, self.target, is_translation=is_whole)
            for line, sentence in zip(self.lines, self.evidence, strict=True)
        ]
        return checker.check_lines(pairs)


@dataclass(frozen=True)
class Length:
    sentences: int | None = None
    max_length: int | None = None  # words, or Chinese characters

    @property
    def most_sentences(self) -> int | None:
        return self.sentences or (None if self.max_length else DEFAULT_SENTENCES)

    def in_words(self, language: str) -> str:
        """The length as a prompt states it, such as "3 sentences and 50 words"."""
        parts = []
        if count := self.most_sentences:
            parts.append("1 sentence" if count == 1 else f"{count} sentences")
        if self.max_length:
            unit = "characters" if script_of(language) == Script.HAN else "words"
            parts.append(f"{self.max_length} {unit}")
        return " and ".join(parts)
