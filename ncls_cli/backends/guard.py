"""What is done to a text on its way to any model, and to the output on its way back."""

from dataclasses import dataclass, replace

from ncls_cli.backends.generator import Hypothesis
from ncls_cli.backends.settings import Job
from ncls_cli.text.chinese import to_script_of
from ncls_cli.text.glossary import Terms, fold
from ncls_cli.text.languages import is_traditional
from ncls_cli.text.placeholders import Masked, Span, mask, mask_terms
from ncls_cli.warnings import TextWarning

_PUT_BACK = TextWarning(
    "note",
    "the model dropped an address, code or markup, which was put back",
    "the model dropped a URL, code or markup from {count} of {total} texts; it was put back, but "
    "may be in the wrong place",
)
_UNENFORCED = "{count} of {total} outputs may have a glossary term missing or in the wrong place"


@dataclass(frozen=True)
class Guard:
    job: Job
    written: str  # the output's language
    reads_terms: bool  # as an LLM or a model with hints does. Others get placeholders for them.

    @property
    def _terms(self) -> Terms:
        glossary, source = self.job.glossary, self.job.direction.language
        return glossary.terms(source, self.written) if glossary else Terms([])

    def before(self, text: str) -> Masked:
        terms = () if self.reads_terms or not self.job.glossary else self._terms.find(text)
        if self.job.by_segment:
            return mask(text, terms, self.job.keep_layout)
        return mask_terms(text, terms)

    def after(self, masked: Masked, found: Hypothesis) -> Hypothesis:
        text, warnings = found.text, list(found.warnings)
        untouched = text.split() == masked.text.split() and not self.job.glossary
        if untouched and self.job.by_segment:
            return replace(found, text=masked.original)
        if is_traditional(self.job.direction.target_lang or ""):
            text = to_script_of(self.written, text)
        if self.job.glossary:
            text = self._terms.enforce(text)
        text, dropped = masked.restore(text, every=self.job.by_segment)
        warnings += map(_dropped, dropped)
        if self.job.glossary and self.job.by_segment:
            for rendering, term in self._terms.used_in(masked.text).items():
                if fold(rendering) not in fold(text):
                    detail = f'"{term}" is not rendered as "{rendering}"'
                    warnings.append(TextWarning("glossary", detail, _UNENFORCED))
        return replace(found, text=text, warnings=tuple(warnings))


def _dropped(span: Span) -> TextWarning:
    if span.kind != "term":
        return _PUT_BACK
    detail = f'the model dropped "{span.text}", which was put back and may be out of place'
    return TextWarning("glossary", detail, _UNENFORCED)


def in_script_of(language: str, text: str) -> str:
    """Chinese in the other script, with its addresses and code as they were."""
    masked = mask(text)
    converted = to_script_of(language, masked.text)
    return text if converted == masked.text else masked.restore(converted)[0]
