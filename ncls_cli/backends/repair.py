"""Asking once more, where a model that cannot be constrained got a fact wrong."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ncls_cli.backends.generator import Generator, Hypothesis
from ncls_cli.backends.routing import Route
from ncls_cli.backends.settings import Objection
from ncls_cli.checking.checker import Checker, Pair
from ncls_cli.constraints.facts import find_facts
from ncls_cli.errors import Failure
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.languages import base_language
from ncls_cli.text.placeholders import PLACEHOLDER, Span, replace_spans

_NAMED_TO_AN_LLM = ("number", "name", "glossary", "negation", "omission")


@dataclass(frozen=True)
class Repairer:
    generator: Generator
    route: Route
    search: SearchOptions

    def improved(
        self, replies: Mapping[str, list[Hypothesis]]
    ) -> Iterator[dict[str, list[Hypothesis]]]:
        """By source, the second replies that have fewer faults than the first."""
        faults = {text: self._faults(text, found[0].text) for text, found in replies.items()}
        doubted = [text for text in replies if faults[text]]
        route = self.route
        if self.generator.instructed:
            objections = [Objection(t, replies[t][0].text, tuple(faults[t])) for t in doubted]
            route = replace(route, job=route.job.with_objections(objections))
            asked = {text: text for text in doubted}
        else:
            converted = {text: self._with_numbers_converted(text) for text in doubted}
            asked = {text: each for text, each in converted.items() if each != text}
        if not asked:
            return
        sources = list(asked)
        for batch in self.generator.generate(list(asked.values()), route, self.search):
            better = {}
            for place, outcome in batch.items():
                text = sources[place]
                if isinstance(outcome, Failure):  # the first reply stands
                    continue
                if self._is_better(text, outcome[0].text, len(faults[text])):
                    better[text] = outcome
            yield better

    def _faults(self, text: str, reply: str) -> list[str]:
        kinds = _NAMED_TO_AN_LLM if self.generator.instructed else ("number",)
        return [detail for kind, detail in self._warnings(text, reply) if kind in kinds]

    def _is_better(self, text: str, reply: str, earlier_faults: int) -> bool:
        """An empty reply or a refusal has few faults, and mends nothing."""
        kinds = {kind for kind, _ in self._warnings(text, reply)}
        says_nothing = bool(kinds & {"empty", "refusal", "repetition", "language"})
        return not says_nothing and len(self._faults(text, reply)) < earlier_faults

    def _warnings(self, text: str, reply: str) -> list[tuple[str, str]]:
        reply, text = PLACEHOLDER.sub(" ", reply), PLACEHOLDER.sub(" ", text)
        pair = Pair(reply, text, self.route.target, is_translation=self.route.translates)
        (found,) = Checker(self.route.job.glossary).check([pair])
        return [(each.kind, each.detail) for each in found]

    def _with_numbers_converted(self, text: str) -> str:
        """A translator takes no instructions, but it copies what is in its target language."""
        source, target = base_language(self.route.source or "en"), base_language(self.route.target)
        space = " " if source == "zh" else ""
        spans = (
            Span(fact.start, fact.end, f"{space}{fact.renderings[0]}{space}", "term")
            for fact in find_facts(text, source, target)
            if fact.kind == "quantity"
            and fact.required
            and fact.renderings[0] != text[fact.start : fact.end]
        )
        return replace_spans(text, spans).strip()
