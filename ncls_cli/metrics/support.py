"""The mean support that an output's sentences have in its source."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ncls_cli.checking.support import sentence_support
from ncls_cli.metrics.encoding import EncoderMetric
from ncls_cli.metrics.metric import Item, for_mean

_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Support(EncoderMetric):
    labels: ClassVar = {"support": "Support"}
    needs_references: ClassVar = False
    needs_document: ClassVar = True

    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        pairs = [(item.output, item.document) for item in items]
        found = sentence_support(self.models.open_encoder(self.named or _MODEL), pairs)
        return for_mean([sum(cosine for _, cosine in each) / max(1, len(each)) for each in found])

    def signature(self, items: Sequence[Item]) -> str:
        return f"{self.encoder_signature(self.models.open_encoder(self.named or _MODEL))}|passage:2"
