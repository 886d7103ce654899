"""A document on its way to a summary, and the length that this may have."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ncls_cli.backends.runner import Result
from ncls_cli.text.extraction import DEFAULT_SENTENCES
from ncls_cli.text.script import Script, script_of, tidy_spaces
from ncls_cli.warnings import Warnings, merged


@dataclass
class Draft:
    lines: list[str]
    language: str
    models: list[str] = field(default_factory=list)
    warnings: Warnings = ()
    evidence: list[str] | None = None  # the source's sentences that the lines translate
    skipped: bool = False  # --skip-invalid skipped one of its replies

    def take(self, results: Sequence[Result | None], model: str, language: str) -> None:
        """Each result takes the place of a line. An LLM's may have line breaks of its own."""
        made = [result for result in results if result]
        self.skipped |= len(made) < len(results)
        self.lines = [_joined(result.texts) for result in made]
        self.language = language
        self.models += [model] * (model not in self.models)
        self.warnings = merged([self.warnings, *(result.warnings for result in made)])


def _joined(texts: list[str]) -> str:
    return texts[0] if len(texts) == 1 else tidy_spaces(" ".join(texts))


@dataclass(frozen=True)
class Length:
    sentences: int | None = None
    max_length: int | None = None  # words, or Chinese characters

    @property
    def most_sentences(self) -> int | None:
        return self.sentences or (None if self.max_length else DEFAULT_SENTENCES)

    def in_words(self, language: str) -> str:
        """The length as a prompt states it, such as "3 sentences and 50 words"."""
        unit = "characters" if script_of(language) == Script.HAN else "words"
        count = self.most_sentences
        parts = [f"{count} sentence{'s' * (count != 1)}"] * bool(count)
        return " and ".join(parts + [f"{self.max_length} {unit}"] * bool(self.max_length))
