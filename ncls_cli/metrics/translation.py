"""BLEU and chrF, which sacrebleu counts, and NIST."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from ncls_cli.metrics.metric import Item, Metric
from ncls_cli.text.languages import base_language

_NIST_ORDER = 5
# Doddington 2002: the brevity factor is a half when the output has two-thirds of the length.
_NIST_BETA = math.log(0.5) / math.log(2 / 3) ** 2


@cache
def _bleu(language: str, lowercase: bool) -> Any:
    # Japanese has no spaces either, and its own tokenizer would need MeCab.
    tokenize = {"zh": "zh", "ja": "char"}.get(language, "13a")
    return BLEU(lowercase=lowercase, tokenize=tokenize, force=True)  # no advice on tokenised input


def _one_line(text: str) -> str:
    return text.replace("\n", " ")  # the 13a tokenizer would join "a -\nb" into one word


def corpus_bleu(outputs: Sequence[str], references: Sequence[str], language: str) -> float:
    """Case-sensitive BLEU against one reference for each output."""
    counter = _bleu(base_language(language), False)
    streams = [list(map(_one_line, references))]
    return counter.corpus_score(list(map(_one_line, outputs)), streams).score


class _Sacrebleu(Metric):
    """sacrebleu's own significance tests rest on the methods used here, and a test guards them."""

    def _counter(self, items: Sequence[Item]) -> Any:
        return _bleu(self.language_of(items), self.options.lowercase)

    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        outputs = [_one_line(item.output) for item in items]
        streams = list(zip(*(map(_one_line, item.references) for item in items), strict=True))
        return np.array(self._counter(items)._extract_corpus_statistics(outputs, streams), float)

    def signature(self, items: Sequence[Item]) -> str:
        counter = self._counter(items)
        counter.num_refs = 1  # it gives no signature without, and ours has the number elsewhere
        fields = str(counter.get_signature()).replace("version:", "sacrebleu:").split("|")
        return "|".join(field for field in fields if not field.startswith("nrefs:"))


class Bleu(_Sacrebleu):
    labels: ClassVar = {"bleu": "BLEU"}

    def scores(self, sums: np.ndarray) -> np.ndarray:
        """sacrebleu's formula, for the many corpora of a bootstrap or a line search at once."""
        length, wanted, matches, totals = sums[..., 0], sums[..., 1], sums[..., 2:6], sums[..., 6:]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
        brevity = np.minimum(0, 1 - wanted / length.clip(1))
        score = 100 * np.exp(brevity + np.log(smoothed / totals.clip(1)).mean(axis=-1))
        return np.where((matches[..., 0] > 0) & (totals[..., -1] > 0), score, 0)[..., None]

    def record_scores(self, sums: np.ndarray) -> np.ndarray:
        """Sentence BLEU, which leaves out the orders that a short record lacks."""
        length, wanted, *counts = map(int, sums)
        found = BLEU.compute_bleu(counts[:4], counts[4:], length, wanted, "exp", None, True)
        return np.array([found.score])


class Chrf(_Sacrebleu):
    labels: ClassVar = {"chrf": "chrF"}

    def _counter(self, items: Sequence[Item]) -> Any:
        return CHRF(lowercase=self.options.lowercase)

    def scores(self, sums: np.ndarray) -> np.ndarray:
        score = self._counter([])._compute_score_from_stats
        return np.apply_along_axis(lambda row: [score(row.tolist()).score], -1, sums)


class Nist(Metric):
    """As mteval-v13a: information weights from all the references, and their mean length."""

    labels: ClassVar = {"nist": "NIST"}
    digits = 4  # it runs to about 10, and the others to 100
    needs_all_records = True

    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        tokenizer = self._tokenizer(items)
        corpus: Counter[tuple[str, ...]] = Counter()
        for item in items:
            for reference in item.references:
                corpus.update(self._ngrams(reference, tokenizer))
        rows = []
        for item in items:
            found, allowed = self._ngrams(item.output, tokenizer), Counter[tuple[str, ...]]()
            reference_length = 0.0
            for reference in item.references:
                allowed |= (counts := self._ngrams(reference, tokenizer))
                reference_length += counts[()] / len(item.references)
            information = [0.0] * _NIST_ORDER
            for ngram, matches in (found & allowed).items():
                if ngram:
                    bits = math.log2(corpus[ngram[:-1]] / corpus[ngram])
                    information[len(ngram) - 1] += matches * bits
            totals = [max(0, found[()] - order) for order in range(_NIST_ORDER)]
            rows.append([*information, *totals, reference_length])
        return np.array(rows)

    def scores(self, sums: np.ndarray) -> np.ndarray:
        information, totals, wanted = np.split(sums, [_NIST_ORDER, 2 * _NIST_ORDER], axis=-1)
        share = (totals[..., :1] / wanted.clip(1e-9)).clip(1e-9, 1)
        bits = (information / totals.clip(1)).sum(axis=-1, keepdims=True)
        return np.exp(_NIST_BETA * np.log(share) ** 2) * bits

    def signature(self, items: Sequence[Item]) -> str:
        case = "lc" if self.options.lowercase else "mixed"
        return f"case:{case}|tok:{self._tokenizer(items).signature()}|order:{_NIST_ORDER}"

    def _tokenizer(self, items: Sequence[Item]) -> Any:
        return _bleu(self.language_of(items), False).tokenizer

    def _ngrams(self, text: str, tokenizer: Any) -> Counter[tuple[str, ...]]:
        """The empty n-gram counts the words, which is what a unigram's weight divides by."""
        words = tokenizer(_one_line(text.lower() if self.options.lowercase else text)).split()
        counts = Counter(
            tuple(words[start : start + order])
            for order in range(1, _NIST_ORDER + 1)
            for start in range(len(words) - order + 1)
        )
        counts[()] = len(words)
        return counts
