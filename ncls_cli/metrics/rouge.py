"""ROUGE-1, ROUGE-2 and summary-level ROUGE-L, as F1."""

from collections.abc import Sequence
from itertools import chain
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
from rouge_score.rouge_scorer import RougeScorer

from ncls_cli.errors import BadRecord
from ncls_cli.metrics.lcs import union_lcs_hits
from ncls_cli.metrics.metric import Item, Metric, for_mean
from ncls_cli.metrics.rouge_tokens import Sentences, tokenize
from ncls_cli.text.script import Script

# ROUGE-L compares every sentence with every other, token by token.
MAX_TOKENS = 20_000
MAX_SENTENCES = 1000
_MAX_CHARACTERS = 25 * MAX_TOKENS
_TOKENIZATION = 2  # raise it when any text would get other tokens or sentences
# rouge-score's tokenizer deletes Chinese, so it is given our tokens and passes them through.
_NGRAM_SCORER = RougeScorer(["rouge1", "rouge2"], tokenizer=SimpleNamespace(tokenize=list))


def rouge_n(output: list[str], reference: list[str]) -> tuple[float, float]:
    """The F1 of ROUGE-1 and of ROUGE-2 between two lists of tokens, from 0 to 1."""
    scores = _NGRAM_SCORER.score(reference, output)
    return scores["rouge1"].fmeasure, scores["rouge2"].fmeasure


def _units(text: Sentences) -> np.ndarray:
    """How many things ROUGE-1, ROUGE-2 and ROUGE-L can each match in a text."""
    tokens = sum(map(len, text))
    return np.array([tokens, max(tokens - 1, 0), tokens])


class Rouge(Metric):
    labels: ClassVar = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}

    def check(self, item: Item) -> None:
        for place, text in enumerate([item.output, *item.references]):
            if len(text) > MAX_SENTENCES:
                self._tokenize(text, item.script, is_output=place == 0)

    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        return for_mean([self.score(item.output, item.references, item.script) for item in items])

    def score(self, output: str, references: Sequence[str], script: Script) -> list[float]:
        """The three scores, from 0 to 1. Each is the best over the references, or their mean."""
        found = self._tokenize(output, script, is_output=True)
        given = [self._tokenize(reference, script, is_output=False) for reference in references]
        scores = np.array([self._against(found, reference) for reference in given])
        if self.options.multiref == "max":
            return scores.max(axis=0).tolist()
        # The Perl script adds up the matches and the lengths over the references before it
        # divides. That is a mean in which each F1 weighs as much as its own denominator.
        weights = np.array([_units(found) + _units(reference) for reference in given])
        return ((scores * weights).sum(axis=0) / weights.sum(axis=0).clip(min=1)).tolist()

    def signature(self, items: Sequence[Item]) -> str:
        scripts, convention = sorted({item.script for item in items}), self.options.convention
        units = "+".join("char" if script == Script.HAN else "word" for script in scripts)
        stemmer = {"standard": "porter", "paper": "porter-martin"}[convention]
        stem = stemmer if Script.SPACED in scripts else "no"
        # Only the paper's Chinese rests on neither our tokens nor our sentence splitter.
        rules = "" if (convention, scripts) == ("paper", [Script.HAN]) else f"|tok:{_TOKENIZATION}"
        counting = f"lcs:union|multiref:{self.options.multiref}"
        return f"convention:{convention}|unit:{units}|stem:{stem}|{counting}{rules}"

    def _against(self, output: Sentences, reference: Sentences) -> list[float]:
        ours, theirs = list(chain(*output)), list(chain(*reference))
        sides = (output, reference) if self.options.convention == "paper" else (reference, output)
        longest = 2 * union_lcs_hits(*sides) / max(len(ours) + len(theirs), 1)
        return [*rouge_n(ours, theirs), longest]

    def _tokenize(self, text: str, script: Script, is_output: bool) -> Sentences:
        if len(text) <= _MAX_CHARACTERS:
            sentences = tokenize(text, script, self.options.convention, is_output)
            if len(sentences) <= MAX_SENTENCES and sum(map(len, sentences)) <= MAX_TOKENS:
                return sentences
        raise BadRecord(
            f"the {'output' if is_output else 'reference'} is over ROUGE's limit of "
            f"{MAX_TOKENS:,} tokens, {MAX_SENTENCES:,} sentences or {_MAX_CHARACTERS:,} characters"
        )
