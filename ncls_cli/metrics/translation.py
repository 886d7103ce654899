"""BLEU, chrF and NIST, as statistics for each record that add up to a corpus score."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

Pair = tuple[str, Sequence[str]]  # an output and its references

_NIST_ORDER = 5
# Doddington 2002: the brevity factor is a half when the output has two-thirds of the length.
_NIST_BETA = math.log(0.5) / math.log(2 / 3) ** 2


class CorpusMetric(Protocol):
    def statistics(self, pairs: Sequence[Pair]) -> list[list[float]]:
        """A row for each pair."""

    def score(self, sums: list[float]) -> float:
        """The score of the pairs whose rows add up to this."""

    def signature(self) -> str: ...


def make_metric(name: str, language: str, lowercase: bool, one_record: bool) -> CorpusMetric:
    from sacrebleu.metrics import BLEU, CHRF

    if name == "chrf":
        return _Sacrebleu(CHRF(lowercase=lowercase))
    # Japanese has no spaces either, and its own tokenizer would need MeCab.
    tokenize = {"zh": "zh", "ja": "char"}.get(language, "13a")
    # `force` silences advice about tokenised input; a lone record may have no 4-gram.
    bleu = BLEU(lowercase=lowercase, tokenize=tokenize, force=True, effective_order=one_record)
    return _Sacrebleu(bleu) if name == "bleu" else _Nist(bleu.tokenizer, lowercase)


def _one_line(text: str) -> str:
    return text.replace("\n", " ")  # the 13a tokenizer would join "a -\nb" into one word


class _Sacrebleu:
    """sacrebleu's own significance tests rest on these two methods, and a test guards our use."""

    def __init__(self, metric: Any) -> None:
        self._metric = metric

    def statistics(self, pairs: Sequence[Pair]) -> list[list[float]]:
        outputs = [_one_line(output) for output, _ in pairs]
        streams = zip(*(map(_one_line, references) for _, references in pairs), strict=True)
        return self._metric._extract_corpus_statistics(outputs, list(streams))

    def score(self, sums: list[float]) -> float:
        return self._metric._compute_score_from_stats(sums).score

    def signature(self) -> str:
        fields = str(self._metric.get_signature()).replace("version:", "sacrebleu:").split("|")
        return "|".join(field for field in fields if not field.startswith("nrefs:"))


class _Nist:
    """As mteval-v13a: information weights from all the references, and their mean length."""

    def __init__(self, tokenizer: Any, lowercase: bool) -> None:
        self._tokenizer = tokenizer
        self._lowercase = lowercase

    def statistics(self, pairs: Sequence[Pair]) -> list[list[float]]:
        corpus: Counter[tuple[str, ...]] = Counter()
        for _, references in pairs:
            for reference in references:
                corpus.update(self._ngrams(reference))
        rows = []
        for output, references in pairs:
            found, allowed = self._ngrams(output), Counter[tuple[str, ...]]()
            reference_length = 0.0
            for counts in map(self._ngrams, references):
                allowed |= counts
                reference_length += counts[()] / len(references)
            information = [0.0] * _NIST_ORDER
            for ngram, matches in (found & allowed).items():
                if ngram:
                    bits = math.log2(corpus[ngram[:-1]] / corpus[ngram])
                    information[len(ngram) - 1] += matches * bits
            totals = [max(0, found[()] - order) for order in range(_NIST_ORDER)]
            rows.append([*information, *totals, reference_length])
        return rows

    def score(self, sums: list[float]) -> float:
        information, totals, reference_length = sums[:_NIST_ORDER], sums[_NIST_ORDER:-1], sums[-1]
        if not totals[0] or not reference_length:
            return 0.0
        brevity = math.exp(_NIST_BETA * math.log(min(1, totals[0] / reference_length)) ** 2)
        return brevity * sum(bits / max(n, 1) for bits, n in zip(information, totals, strict=True))

    def signature(self) -> str:
        case = "lc" if self._lowercase else "mixed"
        return f"case:{case}|tok:{self._tokenizer.signature()}|order:{_NIST_ORDER}"

    def _ngrams(self, text: str) -> Counter[tuple[str, ...]]:
        """The empty n-gram counts the words, which is what a unigram's weight divides by."""
        words = self._tokenizer(_one_line(text.lower() if self._lowercase else text)).split()
        counts = Counter(
            tuple(words[start : start + order])
            for order in range(1, _NIST_ORDER + 1)
            for start in range(len(words) - order + 1)
        )
        counts[()] = len(words)
        return counts
