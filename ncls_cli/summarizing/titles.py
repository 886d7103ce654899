"""Translating documents' titles, apart from their summaries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ncls_cli.checking.checker import Checker, Pair
from ncls_cli.errors import Failure
from ncls_cli.summarizing.draft import Draft
from ncls_cli.summarizing.translating import DraftTranslator
from ncls_cli.text.direction import Direction
from ncls_cli.warnings import TextWarning, Warnings

_FACTS = ("number", "name", "negation", "glossary")  # a headline is free to leave out the rest


@dataclass
class TitleTranslator:
    translator: DraftTranslator
    writer: str | None = None  # the summaries' model, which spares a second one if it translates

    def translate(self, documents: Sequence[Draft], summaries: Sequence[Draft]) -> list[Draft]:
        """A draft for each document. It has one line if there is a title and a summary."""
        titles = [Draft([], d.language, d.target, document=d.document) for d in documents]
        if any(each.failure and each.failure.fatal for each in summaries):
            return titles  # the run is over
        by_writer, by_translator = list[Draft](), list[Draft]()
        writing = DraftTranslator(replace(self.translator.runner, model=self.writer))
        for title, summary in zip(titles, summaries, strict=True):
            if summary.title and summary.failure is None:
                title.lines, title.evidence = [summary.title], [summary.title]
                direction = Direction(title.language, title.target)
                can = self.writer and not isinstance(writing.runner.route(direction), Failure)
                (by_writer if can else by_translator).append(title)
        writing.translate(by_writer)
        self.translator.translate(by_translator)
        return titles


def title_warnings(title: Draft, checker: Checker) -> Warnings:
    """What is in doubt in a translated title. One that failed does not cost its summary."""
    if title.failure:
        found = [TextWarning("language", f"it was not translated: {title.failure.error}")]
    elif title.lines and title.evidence:
        (checked,) = checker.check([Pair(title.lines[0], title.evidence[0], title.target)])
        found = [each for each in title.warnings + checked if each.kind in _FACTS]
    else:
        return ()
    counted = "{count} of {total} titles are in doubt"
    return tuple(
        replace(each, detail=f"in the title, {each.detail}", counted=counted, field="output_title")
        for each in found
    )
