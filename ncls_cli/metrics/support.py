"""How close each sentence of an output comes to some passage of its source."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ncls_cli.metrics.encoding import EncoderMetric
from ncls_cli.metrics.metric import Item
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import has_words

if TYPE_CHECKING:
    from ncls_cli.model.pretrained.encoder import Encoder

_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TEXTS_AT_ONCE = 2048  # limits the memory that vectors take, though a source is never split


class Support(EncoderMetric):
    labels: ClassVar = {"support": "Support"}
    needs_references: ClassVar = False
    needs_document: ClassVar = True

    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        pairs = [(item.output, item.document) for item in items]
        found = sentence_support(self.models.open_encoder(self.named or _MODEL), pairs)
        means = [sum(cosine for _, cosine in own) / max(1, len(own)) for own in found]
        return np.column_stack([100 * np.array(means), np.ones(len(items))])

    def signature(self, items: Sequence[Item]) -> str:
        return f"{self.encoder_signature(self.models.open_encoder(self.named or _MODEL))}|passage:2"


def sentence_support(
    encoder: "Encoder", pairs: Sequence[tuple[str, str]]
) -> list[list[tuple[str, float]]]:
    """For each output and its source: the output's sentences, each with its best cosine."""
    found, window, size = [], [], 0
    for count, (output, source) in enumerate(pairs, 1):
        window.append((_sentences(output), _passages(source)))
        size += sum(map(len, window[-1]))
        if size >= _TEXTS_AT_ONCE or count == len(pairs):
            row_of = {t: row for row, t in enumerate(dict.fromkeys(chain(*chain(*window))))}
            vectors = encoder.embed(list(row_of))
            for sentences, passages in window:
                ours, theirs = (vectors[[row_of[t] for t in own]] for own in (sentences, passages))
                best = (ours @ theirs.T).max(axis=1, initial=0).tolist() if sentences else []
                found.append(list(zip(sentences, best, strict=True)))
            window, size = [], 0
    return found


def _sentences(text: str) -> list[str]:
    return list(filter(has_words, split_sentences(text)))


def _passages(source: str) -> list[str]:
    """Each sentence, and each two neighbours, since a summary often joins them."""
    sentences = _sentences(source)
    return sentences + [" ".join(pair) for pair in pairwise(sentences)]
