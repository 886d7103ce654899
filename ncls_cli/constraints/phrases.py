"""Facts as phrases of a model's own tokens, and the text of a hypothesis that has them."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ncls_cli.constraints.facts import Fact
from ncls_cli.hints.dates import MONTHS
from ncls_cli.search.constrained import Phrase, Placed, Reserved
from ncls_cli.text.script import tidy_spaces
from ncls_cli.text.vocabulary import UNK, Tokenizer
from ncls_cli.text.weekdays import WEEKDAY

_MONTHS_ALONE = {month for month in MONTHS if month not in ("March", "May")}
_CHANGES_A_NUMBER = re.compile(
    r"[十百千万亿%]|(?:hundred|thousand|[mb]illion|trillion|bn|percent)s?$", re.IGNORECASE
)


def _names_a_date(token: str) -> bool:
    return token in _MONTHS_ALONE or token == "星期" or bool(WEEKDAY.search(token))


class Speller:
    """For one vocabulary, as it writes one language."""

    def __init__(self, tokenizer: Tokenizer, language: str) -> None:
        self._tokenizer, self._language = tokenizer, language

    @cached_property
    def _token_texts(self) -> list[str]:
        return self._tokenizer.token_texts()

    def reserved(self, numbers: bool, names: bool) -> Reserved:
        """`names` keeps Latin letters for the names of the source."""
        if not numbers:
            return Reserved(np.empty(0, np.int64))
        pattern = re.compile(r"[\d$£€A-Za-z]" if names else r"[\d$£€]|illion$")
        texts = list(enumerate(self._token_texts))
        everywhere = [i for i, text in texts if pattern.search(text) or _names_a_date(text)]
        after = frozenset(i for i, text in texts if _CHANGES_A_NUMBER.match(text))
        return Reserved(np.array(everywhere, np.int64), after)

    def phrases(self, facts: Sequence[Fact]) -> list[Phrase]:
        return [Phrase([t for _, t in self._spellings(fact)], fact.required) for fact in facts]

    def _spellings(self, fact: Fact) -> list[tuple[str, tuple[int, ...]]]:
        """Each rendering with its tokens, as it begins a text and as it follows a word."""
        before = "的" if self._language == "zh" else "the "
        lead = self._tokenizer.encode(before.strip())
        found = {}
        for rendering in fact.renderings:
            found[tuple(self._tokenizer.encode(rendering)) or (UNK,)] = rendering
            following = self._tokenizer.encode(before + rendering)
            if following[: len(lead)] == lead and len(following) > len(lead):
                found[tuple(following[len(lead) :])] = rendering
        return [(rendering, tokens) for tokens, rendering in found.items()]

    def text(self, tokens: list[int], placed: Sequence[Placed], facts: Sequence[Fact]) -> str:
        """Where the vocabulary cannot spell a rendering, the rendering itself takes that place."""
        decode, pieces, done = self._tokenizer.decode, [], 0
        for start, end, phrase, spelling in placed:
            rendering = self._spellings(facts[phrase])[spelling][0]
            before = decode(tokens[done:end]).removesuffix(rendering)[-1:]
            runs_on = before.isascii() and before.isalnum()
            word_end = self._word_end(tokens, start, end) if facts[phrase].unit else end
            if runs_on or decode(tokens[start:word_end]) != rendering:
                pieces += [decode(tokens[done:start]), rendering]
                done = word_end
        if not pieces:
            return decode(tokens)
        return self._joined([*pieces, decode(tokens[done:])])

    def _word_end(self, tokens: list[int], start: int, end: int) -> int:
        """A model may go on spelling after a unit that it does not know, and make "mu" "mures"."""
        own = self._tokenizer.decode(tokens[start:end])
        while end < len(tokens):
            ending = self._tokenizer.decode(tokens[start : end + 1]).removeprefix(own)
            if not (own[-1:].islower() and ending.isascii() and ending.isalpha()) or ending == "s":
                break
            end += 1
        return end

    def _joined(self, pieces: list[str]) -> str:
        text = ""
        for piece in filter(None, pieces):
            seam = (text[-1:] or " ") + piece[0]
            is_spaced = self._language != "zh" or (seam.isascii() and seam[0].isalnum())
            text += f" {piece}" if is_spaced and piece[0] not in ".,;:!?)" else piece
        return "\n".join(map(tidy_spaces, text.split("\n")))
