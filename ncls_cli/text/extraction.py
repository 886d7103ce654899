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

Method = Literal["lexrank", "continuous", "lead"]
METHODS: tuple[Method, ...] = get_args(Method)

THRESHOLD = 0.1  # Erkan and Radev's best
MAX_SENTENCES = 5000  # LexRank compares every sentence with every other


@dataclass
class Extractor:
    method: Method = "lexrank"
    sentences: int | None = None
    max_length: int | None = None  # words, or Chinese characters
    threshold: float = THRESHOLD
    language: str | None = None
    cut: int = 0  # how many summaries so far were one sentence cut short

    def summarize(self, text: str) -> str:
        """The chosen sentences in the document's order, one a line, none twice."""
        sentences = (text[start:end].strip() for start, end in sentence_spans(text))
        ranked: Iterable[tuple[int, str]] = enumerate(sentences)
        if self.method != "lead":
            ranked = self._by_centrality(list(islice(sentences, MAX_SENTENCES + 1)))
        script = choose_script(self.language, text) if self.max_length else Script.SPACED
        chosen: dict[str, int] = {}
        room, best = self.max_length or len(text), ""
        for place, sentence in ranked:
            best = best or sentence
            if len(chosen) == self.sentences:
                break
            if sentence in chosen:
                continue
            if (length := text_length(sentence, script)) <= room:
                chosen[sentence] = place
                room -= length
            elif self.method == "lead":
                break
        if best and not chosen:
            self.cut += 1
            units = re.finditer(r"\S" if script == Script.HAN else r"\S+", best)
            return best[: next(islice(units, room - 1, None)).end()]
        return "\n".join(sorted(chosen, key=chosen.__getitem__))

    def _by_centrality(self, sentences: list[str]) -> list[tuple[int, str]]:
        from ncls_cli.text.lexrank import rank  # the lead baseline starts without numpy

        if len(sentences) > MAX_SENTENCES:
            raise BadRecord(
                f"the text is over LexRank's limit of {MAX_SENTENCES:,} sentences; "
                "split it, or use --method lead"
            )
        if not sentences:
            return []
        threshold = None if self.method == "continuous" else self.threshold
        order = rank([plain_tokens(sentence) for sentence in sentences], threshold)
        return [(place, sentences[place]) for place in order]
