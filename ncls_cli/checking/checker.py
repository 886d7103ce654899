"""Every check of an output against its source, and the `warnings` field that they fill."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ncls_cli.checking.alignment import align
from ncls_cli.checking.doubt import Doubt
from ncls_cli.checking.encoder import Encoder
from ncls_cli.checking.languages import language_of
from ncls_cli.checking.latin_names import unsourced
from ncls_cli.checking.names import name_doubts, with_lost_people
from ncls_cli.checking.negation import negation_doubts
from ncls_cli.checking.omission import lost_clauses
from ncls_cli.checking.quantities import number_doubts
from ncls_cli.checking.refusals import is_refusal
from ncls_cli.checking.repetition import repetitions
from ncls_cli.checking.wording import as_warnings
from ncls_cli.errors import BadRecord
from ncls_cli.jsonl import Record
from ncls_cli.text.chinese import looks_traditional
from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.glossary import Glossary, fold
from ncls_cli.text.languages import base_language, is_traditional, language_name
from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import HAN, Script, detect_script, length_in_words, script_of
from ncls_cli.text.verbatim import without_addresses
from ncls_cli.text.words import has_words, plain_tokens
from ncls_cli.warnings import TextWarning, Warnings

LEAST_SUPPORT = 0.4  # a cosine, checked on WMT news translations by benchmarks/checks.py

_LIST_NUMBER = re.compile(r"(?:^\s{0,8}|(?<=[:;：；]) ?)\(?(\d{1,2})[.)、](?!\d)", re.MULTILINE)
# Chinese that touches a Latin word. A name that is quoted on purpose has spaces or brackets.
_UNTRANSLATED = re.compile(f"(?<=[A-Za-z])[{HAN}]+|(?<![{HAN}])[{HAN}]+(?=[a-z])")
_TRANSLATION_SHARE = 0.6  # an output this long, relative to its source, is a full translation
_FEWEST_WORDS = 4  # a shorter capitalized output may be a name, in any language


class Pair(NamedTuple):
    output: str
    source: str
    target_lang: str | None = None  # the language that the output should be in, where it is known
    crosses: bool = False  # with no target_lang: the language should differ from the source's
    is_translation: bool = False  # of the whole source, so that what is missing counts too


@dataclass(frozen=True)
class Checker:
    glossary: Glossary | None = None
    encoder: Encoder | None = None
    least_support: float = LEAST_SUPPORT

    def check(self, pairs: Sequence[Pair]) -> list[Warnings]:
        """Return the warnings of each pair: by rule, and by the encoder if there is one."""
        found = [tuple(self._by_rule(pair)) for pair in pairs]
        if self.encoder is not None:
            for place, warnings in enumerate(self._by_encoder(self.encoder, pairs)):
                kinds = {each.kind for each in found[place]}
                found[place] += tuple(each for each in warnings if each.kind not in kinds)
        return [_countable(_with_lines(w, p.output)) for w, p in zip(found, pairs, strict=True)]

    def _by_encoder(self, encoder: Encoder, pairs: Sequence[Pair]) -> Iterator[Warnings]:
        """Sentences that are off the subject, and in a translation, words that have no match."""
        from ncls_cli.checking.meanings import Unmatched, unmatched_words
        from ncls_cli.checking.support import sentence_support

        texts = [(pair.output, pair.source) for pair in pairs]
        translations = [(pair.output, pair.source) for pair in pairs if pair.is_translation]
        compared = unmatched_words(encoder, translations)
        for pair, support in zip(pairs, sentence_support(encoder, texts), strict=True):
            words = next(compared) if pair.is_translation else Unmatched()
            weak = [Doubt(text) for text, cosine in support if cosine < self.least_support]
            if words.output and not weak:
                weak = [Doubt(words.output, words.source)]
            lost = [Doubt(None, words.source)] if words.source and not weak else []
            own = pair.output, pair.source
            yield as_warnings("unsupported", weak, *own) + as_warnings("omission", lost, *own)

    def check_lines(self, pairs: Sequence[Pair]) -> Warnings:
        """The warnings of a summary whose lines each have their own source."""
        found = self.check(pairs)
        if len(pairs) == 1:
            return found[0]
        return tuple(replace(each, line=line) for line, own in enumerate(found) for each in own)

    def _by_rule(self, pair: Pair) -> Iterator[TextWarning]:
        if not has_words(pair.output):
            if has_words(pair.source):
                yield TextWarning("empty", "the output says nothing")
            return
        if is_refusal(pair.output, pair.source):
            yield TextWarning("refusal", "the output is a model's refusal")
            return
        output, source = _plain(pair.output), _plain(pair.source)
        yield from number_warnings(pair)
        for kind, doubts in _word_doubts(output, source, pair).items():
            yield from as_warnings(kind, doubts, pair.output, pair.source)
        if self.glossary:
            yield from _misrendered(self.glossary, output, source, pair)
        if wrong := _wrong_language(output, source, detect_script(output), pair):
            yield TextWarning("language", wrong)
        yield from as_warnings("repetition", repetitions(output, source), pair.output, pair.source)


def number_warnings(pair: Pair) -> Warnings:
    """Only those of the kind "number". They are cheap, and need no dictionary."""
    output, source = _plain(pair.output), _plain(pair.source)
    if not _LIST_NUMBER.search(source):
        output = _without_numbering(output)
    doubts = number_doubts(output, source, _is_whole(output, source, pair), pair.is_translation)
    return as_warnings("number", doubts, pair.output, pair.source)


def _plain(text: str) -> str:
    return without_addresses(normalize(text))


def _is_whole(output: str, source: str, pair: Pair) -> bool:
    """Whether the output seems to tell all that its source does."""
    is_long = length_in_words(output) >= _TRANSLATION_SHARE * length_in_words(source)
    return pair.is_translation or is_long


def _word_doubts(output: str, source: str, pair: Pair) -> dict[str, list[Doubt]]:
    """By kind. The dictionary has English and Chinese, so other languages get fewer checks."""
    scripts = detect_script(output), detect_script(source)
    is_known = {language_of(output), language_of(source)} <= {"en", "zh"}
    if not is_known and scripts == (Script.SPACED, Script.SPACED):
        return {}  # a name may be translated, and in German every noun looks like one
    latin = list(map(Doubt, unsourced(output, source, scripts)))
    if not is_known:
        return {"name": latin}
    written, stated = align(output, source, shipped_dictionary())
    whole = _is_whole(output, source, pair)
    names = list(name_doubts(written, stated, whole))
    if pair.is_translation:
        names = with_lost_people(names, written, stated)
    names += [one for one in latin if not any(each.covers(one) for each in names)]
    return {
        "name": names,
        "negation": list(negation_doubts(written, stated, pair.is_translation)),
        "omission": lost_clauses(written, stated) if pair.is_translation else [],
    }


def _with_lines(warnings: Warnings, output: str) -> Warnings:
    lines = output.split("\n")
    if len(lines) == 1:
        return warnings
    return tuple(replace(each, line=_line_of(each.span, lines)) for each in warnings)


def _line_of(span: str | None, lines: list[str]) -> int | None:
    if span is None:
        return None
    alone = re.compile(rf"(?<![A-Za-z\d]){re.escape(span)}(?![A-Za-z\d])")
    having = [place for place, line in enumerate(lines) if span in line]
    return min(having, key=lambda place: not alone.search(lines[place]), default=None)


def _countable(warnings: Warnings) -> Warnings:
    """On stderr they are counted by kind, since each detail is of one output."""
    counted = "{{count}} of {{total}} outputs have a warning of the kind '{}'"
    return tuple(replace(each, counted=counted.format(each.kind)) for each in warnings)


def _without_numbering(output: str) -> str:
    """An LLM may count its points from 1, which states nothing."""
    numbers = list(map(int, _LIST_NUMBER.findall(output)))
    counts = len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))
    return _LIST_NUMBER.sub("", output) if counts else output


def _misrendered(glossary: Glossary, output: str, source: str, pair: Pair) -> Warnings:
    """Unlike a translation, a summary may omit a term. Then only a trace of it counts."""
    written = pair.target_lang or language_of(output) or "en"
    terms = glossary.terms(language_of(source), written)
    folded, tokens = fold(output), set(plain_tokens(output))
    whole, doubts = _is_whole(output, source, pair), []
    for rendering, term in terms.used_in(source).items():
        parts = plain_tokens(rendering)
        traced = fold(term) in folded or 2 * sum(part in tokens for part in parts) > len(parts)
        if fold(rendering) not in folded and (whole or traced):
            doubts.append(Doubt(term if term in output else None, term, rendering))
    return as_warnings("glossary", doubts, pair.output, pair.source)


def _wrong_language(output: str, source: str, script: Script | None, pair: Pair) -> str | None:
    if script is None or not (pair.target_lang or pair.crosses):
        return None
    words = output.split()
    if script == Script.SPACED and len(words) < _FEWEST_WORDS and not any(map(str.islower, words)):
        return None  # a name
    found = language_of(output) or "en"
    if not pair.target_lang:
        same = found == language_of(source)
        return f"the output is in {language_name(found)}, as the source is" if same else None
    wanted = base_language(pair.target_lang)
    # Short text in Latin script is taken for English, and short Japanese may be all Han.
    unsure = script == script_of(wanted) and found == script.value and length_in_words(output) < 12
    if found != wanted and not unsure:
        return f"the output is in {language_name(found)}, and not {language_name(pair.target_lang)}"
    if wanted == "en" and (left := _UNTRANSLATED.search(output)):
        return f'the output has untranslated Chinese: "{left[0][:60]}"'
    simplified = wanted == "zh" and not is_traditional(pair.target_lang)
    if simplified and looks_traditional(output) and not looks_traditional(source):
        return "the output is in Traditional Chinese, and not Simplified"
    return None


def earlier_warnings(record: Record) -> list[Record]:
    """The record's "warnings" from an earlier command, checked for their form."""
    earlier = record.get("warnings") or []
    if not (
        isinstance(earlier, list) and all(isinstance(w, dict) and "kind" in w for w in earlier)
    ):
        raise BadRecord(
            '"warnings" is not in the format that ncls check writes; remove or rename the field'
        )
    return earlier


def as_field(warnings: Warnings, earlier: Sequence[Record] = ()) -> list[Record]:
    """The earlier warnings and then the new ones, each once. A "note" is only for stderr."""
    entries = list(earlier)
    for warning in warnings:
        entry: Record = {"kind": warning.kind, "detail": warning.detail}
        optional = {key: getattr(warning, key) for key in ("span", "expected", "line", "field")}
        entry |= {key: value for key, value in optional.items() if value is not None}
        if warning.kind != "note" and entry not in entries:
            entries.append(entry)
    return entries
