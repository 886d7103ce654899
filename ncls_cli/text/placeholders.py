"""Marks that stand in for what a model must carry over, such as a URL or a glossary's term.

They have the form that software's own messages use, which translators of every kind have met.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import has_han
from ncls_cli.text.verbatim import ADDRESS, EMOJI, SUBTITLE_CODE, VERBATIM

PLACEHOLDERS = tuple(f"{{{digit}}}" for digit in range(10))
PLACEHOLDER = re.compile(r"[{｛] ?(\d{1,4}) ?[}｝]")  # as a model may write one

# Inline Markdown, HTML tags and a subtitle's line break.
_MARKUP = re.compile(
    r"!?\[(?=[^][\n]{0,400}\][(\[])|\](?:\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)|\[[^][\n]{0,99}\])"
    r"|\[\^?\w{1,20}\]|</?[A-Za-z][^<>\n]{0,400}>|\\N|&#?\w{1,10};"
    r"|\{#[\w-]{1,99}\}|<!--.{0,400}?-->"
    r"|(?<![\s*])\*{1,3}+|\*{1,3}+(?!\s)|~~|(?<!\w)_{1,3}+(?!\s)|(?<![\s_])_{1,3}+(?!\w)"
)
# A template's variables, the names of emoji, and formulas. These move with the words.
_SYMBOL = re.compile(
    r"\{\{[^{}\n]{1,99}\}\}|\{[A-Za-z_][\w.]{0,60}\}|(?<![\w:]):[a-z][a-z\d_+-]{1,30}:(?![\w:])"
    r"|(?<![A-Za-z\d$])\$(?![\s\d$])[^$\n]{1,200}+(?<!\s)\$(?![\d$])"
)
_END_OF_SENTENCE = re.compile(r"[.!?。！？]?[”’\"']?$")


class Span(NamedTuple):
    start: int
    end: int
    text: str  # what is to stand for it in the output
    kind: Literal["verbatim", "markup", "term"]


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Put each span's own text in its place. The spans are in order, and do not overlap."""
    pieces, done = [], 0
    for span in spans:
        pieces += [text[done : span.start], span.text]
        done = span.end
    return "".join(pieces) + text[done:]


@dataclass(frozen=True)
class Masked:
    original: str
    text: str  # as a model is to read it
    spans: list[Span]  # by the number of their placeholder
    before: str = ""  # what stands at either end, and needs no model to find its place
    after: str = ""

    @property
    def has_words(self) -> bool:
        """A number alone is the same in any language."""
        return any(map(str.isalpha, PLACEHOLDER.sub("", self.text)))

    def restore(self, output: str, every: bool = True) -> tuple[str, list[Span]]:
        """The output with each span in it exactly once, and those that the model had dropped.

        A summary may leave one out, or name one twice, so for that `every` is false.
        """
        if not self.spans:
            return self.before + output + self.after, []
        dropped: list[Span] = []
        if every:
            output, dropped = self._completed(output)
        # A tag closes only after it opens, so markup keeps its order wherever the words went.
        markup = (span for span in self.spans if span.kind == "markup")
        restored, *parts = PLACEHOLDER.split(output)
        seen = set()
        for number, following in zip(map(int, parts[::2]), parts[1::2], strict=True):
            if number < len(self.spans) and not (every and number in seen):
                seen.add(number)
                span = self.spans[number]
                if span.kind == "markup":
                    span = next(markup)
                restored = self._joined(restored, span, following)
            else:
                restored += following.removeprefix(" ") if restored.endswith(" ") else following
        return self.before + restored.strip() + self.after, dropped

    def _completed(self, output: str) -> tuple[str, list[Span]]:
        dropped, present = [], {int(number) for number in PLACEHOLDER.findall(output)}
        words = PLACEHOLDER.sub(" ", self.text)
        for number in sorted(set(range(len(self.spans))) - present):
            mark = f"{{{number}}}"
            # A vocabulary with no braces leaves the bare digit, and a weak model loses one brace.
            bare = re.compile(rf"[{{｛]?(?<![\d.,]){number}(?![\d%]|[.,]\d)[}}｝]?")
            broken = [
                m for m in bare.finditer(output) if m[0] != str(number) or not bare.search(words)
            ]
            if broken:
                output = output[: broken[0].start()] + mark + output[broken[0].end() :]
                continue
            dropped.append(self.spans[number])
            ending = _END_OF_SENTENCE.search(output)
            place = 0 if self.text.startswith(mark) or not ending else ending.start()
            output = output[:place] + mark + output[place:]
        return output, dropped

    def _joined(self, left: str, span: Span, right: str) -> str:
        if span.kind == "markup":  # a space inside ** or [ ] would undo it
            before, after = self.original[span.start - 1], self.original[span.end : span.end + 1]
            left = left if before.isspace() else left.rstrip()
            right = right if after.isspace() else right.lstrip()
            opens = before.isspace() or (not after.isspace() and self._opens(span))
            space_left = opens and _is_latin(left[-1:]) and not _is_latin(before)
            space_right = not opens and _is_latin(right[:1]) and not _is_latin(after)
        elif ADDRESS.fullmatch(span.text):  # else whatever follows would become part of the link
            space_left, space_right = left[-1:].isalnum(), right[:1].isalnum()
        elif has_han(span.text):
            left = left.rstrip() if has_han(left.rstrip()[-1:]) else left
            right = right.lstrip() if has_han(right.lstrip()[:1]) else right
            space_left = space_right = False
        else:
            space_left, space_right = _is_latin(left[-1:]), _is_latin(right[:1])
        return left + (" " if space_left else "") + span.text + (" " if space_right else "") + right

    def _opens(self, span: Span) -> bool:
        if span.text[0] in "*_~":
            return self.original.count(span.text, 0, span.start) % 2 == 0
        return span.text.endswith("[") or (span.text[0] == "<" and span.text[1] != "/")


def _is_latin(character: str) -> bool:
    return character.isalnum() and not has_han(character)


def mask(text: str, terms: Iterable[Span] = (), markup: bool = False) -> Masked:
    """The text in its normal form, with a placeholder for each span that must come through."""
    found = [Span(*m.span(), m[0], "verbatim") for m in VERBATIM.finditer(text)]
    found += [Span(*m.span(), m[0], "verbatim") for m in PLACEHOLDER.finditer(text)]
    found += [Span(*m.span(), m[0], "markup") for m in SUBTITLE_CODE.finditer(text)]
    if markup:
        found += [Span(*m.span(), m[0], "markup") for m in _MARKUP.finditer(text)]
        found += [Span(*m.span(), m[0], "verbatim") for m in _SYMBOL.finditer(text)]
    spans = _apart([*found, *terms])
    start, end = 0, len(text)
    while spans and _is_decoration(spans[0]) and not text[start : spans[0].start].strip():
        start = spans.pop(0).end
    while spans and _is_decoration(spans[-1]) and not text[spans[-1].end : end].strip():
        end = spans.pop().start
    start = end - len(text[start:end].lstrip())
    end = start + len(text[start:end].rstrip())
    marks = (span._replace(text=f"{{{number}}}") for number, span in enumerate(spans))
    marked = replace_spans(text[:end], marks)[start:]
    return Masked(text, normalize(marked).strip(), spans, text[:start], text[end:])


def mask_terms(text: str, terms: Iterable[Span]) -> Masked:
    """Mask a text that is read whole, with one placeholder for each of its first ten terms."""
    if PLACEHOLDER.search(text):  # ours could not be told from the text's own
        return Masked(text, normalize(text), [])
    numbers: dict[str, int] = {}
    firsts, marks = list[Span](), []
    for span in terms:
        if span.text not in numbers and len(numbers) < len(PLACEHOLDERS):
            numbers[span.text] = len(firsts)
            firsts.append(span)
        if span.text in numbers:
            marks.append(span._replace(text=PLACEHOLDERS[numbers[span.text]]))
    return Masked(text, normalize(replace_spans(text, marks)), firsts)


def _apart(spans: list[Span]) -> list[Span]:
    """Of two that overlap, the earlier, and then the longer."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or kept[-1].end <= span.start:
            kept.append(span)
    return kept


def _is_decoration(span: Span) -> bool:
    return span.kind == "markup" or EMOJI.fullmatch(span.text) is not None
