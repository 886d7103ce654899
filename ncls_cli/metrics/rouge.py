"""ROUGE-1, ROUGE-2 and summary-level ROUGE-L of one output, as F1."""

from collections.abc import Sequence
from itertools import chain
from types import SimpleNamespace

from ncls_cli.errors import BadRecord
from ncls_cli.metrics.lcs import union_lcs_hits
from ncls_cli.metrics.rouge_tokens import Convention, Sentences, tokenize
from ncls_cli.text.script import Script

ROUGE_KEYS = ("rouge1", "rouge2", "rougeL")

# ROUGE-L compares every sentence with every other, token by token.
MAX_TOKENS = 20_000
MAX_SENTENCES = 1000
_MAX_CHARACTERS = 25 * MAX_TOKENS


class Rouge:
    def __init__(self, convention: Convention = "standard") -> None:
        from rouge_score.rouge_scorer import RougeScorer  # its import takes a second

        self.convention = convention
        # It is handed tokens, because its own tokenizer deletes Chinese and accented letters.
        self._ngrams = RougeScorer(ROUGE_KEYS[:2], tokenizer=SimpleNamespace(tokenize=_flatten))

    def score(self, output: str, references: Sequence[str], script: Script) -> list[float]:
        """The three scores, from 0 to 1. Each is the best that any one reference gives."""
        found = self._tokenize(output, script, is_output=True)
        scores = [
            self._against(found, self._tokenize(reference, script, is_output=False))
            for reference in references
        ]
        return [max(column) for column in zip(*scores, strict=True)]

    def signature(self, scripts: Sequence[str]) -> str:
        units = "+".join("char" if script == Script.HAN else "word" for script in scripts)
        stemmer = {"standard": "porter", "paper": "porter-martin"}[self.convention]
        stem = stemmer if "en" in scripts else "no"
        return f"convention:{self.convention}|unit:{units}|stem:{stem}|lcs:union|multiref:max"

    def _against(self, output: Sentences, reference: Sentences) -> list[float]:
        ngrams = self._ngrams.score(reference, output)
        sides = (output, reference) if self.convention == "paper" else (reference, output)
        tokens = sum(map(len, chain(output, reference)))
        longest = 2 * union_lcs_hits(*sides) / max(tokens, 1)
        return [ngrams["rouge1"].fmeasure, ngrams["rouge2"].fmeasure, longest]

    def _tokenize(self, text: str, script: Script, is_output: bool) -> Sentences:
        if len(text) <= _MAX_CHARACTERS:
            sentences = tokenize(text, script, self.convention, is_output)
            if len(sentences) <= MAX_SENTENCES and sum(map(len, sentences)) <= MAX_TOKENS:
                return sentences
        raise BadRecord(
            f"the {'output' if is_output else 'reference'} is over ROUGE's limit of "
            f"{MAX_TOKENS:,} tokens, {MAX_SENTENCES:,} sentences or {_MAX_CHARACTERS:,} characters"
        )


def _flatten(sentences: Sentences) -> list[str]:
    return list(chain.from_iterable(sentences))
