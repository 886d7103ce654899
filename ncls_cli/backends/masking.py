"""Placeholders for what a model must carry over, and putting back what they stood for."""

from dataclasses import dataclass, replace
from functools import cached_property

from ncls_cli.backends.generator import Hypothesis
from ncls_cli.backends.routing import Route
from ncls_cli.text.casing import in_ordinary_case, is_in_capitals
from ncls_cli.text.chinese import to_script_of, with_chinese_punctuation
from ncls_cli.text.glossary import Terms, fold
from ncls_cli.text.languages import base_language, is_traditional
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
class Masker:
    route: Route
    masks_terms: bool  # else the model is shown the glossary, as an LLM or one with hints is
    recases: bool = False  # the model would take capitals for abbreviations, and copy them
    writes_ascii_marks: bool = False  # in Chinese

    @cached_property
    def _terms(self) -> Terms:
        return self.route.job.terms(self.route.job.direction.language, self.route.target)

    def mask(self, text: str) -> Masked:
        job = self.route.job
        terms = self._terms.find(text) if self.masks_terms else ()
        if not job.by_segment:
            return mask_terms(text, terms)
        masked = mask(text, terms, job.keep_layout)
        if self.recases and self.route.source == "en" and is_in_capitals(masked.text):
            from ncls_cli.hints.names import listed_names

            names, shown = listed_names("en").translations, self._terms.find(masked.text)
            return replace(masked, text=in_ordinary_case(masked.text, names, shown))
        return masked

    def restore(self, masked: Masked, found: Hypothesis) -> Hypothesis:
        """The hypothesis in the script that was asked for, with each placeholder filled in."""
        job, text, warnings = self.route.job, found.text, list(found.warnings)
        if job.by_segment and not job.glossary and text.split() == masked.text.split():
            return replace(found, text=masked.original)
        if self.writes_ascii_marks and base_language(self.route.target) == "zh":
            text = with_chinese_punctuation(text)
        if is_traditional(job.direction.target_lang or ""):
            text = to_script_of(self.route.target, text)
        text, dropped = masked.restore(self._terms.enforce(text), every=job.by_segment)
        warnings += map(_dropped, dropped)
        if job.by_segment:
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
