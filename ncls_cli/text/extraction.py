"""Extractive summaries: choosing sentences, by centrality or by position, within a budget."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, get_args

from ncls_cli.errors import BadRecord
from ncls_cli.text.script import Script, choose_script, text_length
from ncls_cli.text.sentences import sentence_spans
from ncls_cli.text.words import plain_tokens

Method = Literal["lexrank", "continuous", "lead", "salience"]
METHODS: tuple[Method, ...] = get_args(Method)

DEFAULT_SENTENCES = 3
THRESHOLD = 0.1  # the best in Erkan and Radev 2004
MAX_SENTENCES = 5000  # LexRank compares every sentence with every other


@dataclass
class Extractor:
    method: Method = "lexrank"
    sentences: int | None = None
    max_length: int | None = None  # words, or Chinese characters
    threshold: float = THRESHOLD
    language: str | None = None
    cut: int = 0  # how many summaries so far were one sentence cut short

    def summarize(self, text: str, title: str = "") -> str:
        """The chosen sentences in the document's order, one a line, none twice."""
        return "\n".join(sentence for _, sentence in sorted(self.choose(text, title)))

    def choose(self, text: str, title: str = "") -> list[tuple[int, str]]:
        """Each chosen sentence with its place, the best first. Only salience reads the title."""
        script = choose_script(self.language, text) if self.max_length else Script.SPACED
        chosen: dict[str, int] = {}
        room, best = self.max_length or len(text), (0, "")
        for place, sentence in self._ranked(text, title):
            if not best[1]:
                best = place, sentence
            if len(chosen) == self.sentences:
                break
            if sentence in chosen:
                continue
            if (length := text_length(sentence, script)) <= room:
                chosen[sentence] = place
                room -= length
            elif self.method == "lead" or (self.method == "salience" and chosen):
                break  # what little would still fit is mostly headings and scraps
        if best[1] and not chosen:
            self.cut += 1
            return [(best[0], cut_to_length(best[1], room, script))]
        return [(place, sentence) for sentence, place in chosen.items()]

    def _ranked(self, text: str, title: str) -> Iterable[tuple[int, str]]:
        if self.method == "salience":
            from ncls_cli.text.candidates import candidates_of
            from ncls_cli.text.salience import by_salience

            found = candidates_of(text, title)
            return ((place, found[place].text) for place in by_salience(found, title))
        sentences = (text[start:end].strip() for start, end in sentence_spans(text))
        if self.method == "lead":
            return enumerate(sentences)
        return self._by_centrality(list(islice(sentences, MAX_SENTENCES + 1)))

    def _by_centrality(self, sentences: list[str]) -> list[tuple[int, str]]:
        from ncls_cli.text.lexrank import rank  # the lead baseline starts without numpy

        if len(sentences) > MAX_SENTENCES:
            raise BadRecord(
                f"the text is over LexRank's limit of {MAX_SENTENCES:,} sentences; "
                "split it, or use --method salience or lead"
            )
        if not sentences:
            return []
        threshold = None if self.method == "continuous" else self.threshold
        order = rank([plain_tokens(sentence) for sentence in sentences], threshold)
        return [(place, sentences[place]) for place in order]


def cut_to_length(text: str, length: int, script: Script) -> str:
    """Keep the first `length` words, or Chinese characters."""
    units = re.finditer(r"\S" if script == Script.HAN else r"\S+", text)
    last = next(islice(units, length - 1, None), None)
    return text[: last.end()] if last else text
