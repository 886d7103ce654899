"""BERTScore (Zhang et al. 2020) as F1, with no idf weights and no rescaling."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from ncls_cli.backends.encoder import Encoder, TokenVectors
from ncls_cli.batching import batched_by_size
from ncls_cli.metrics.encoding import EncoderMetric
from ncls_cli.metrics.metric import Item, for_mean
from ncls_cli.text.identification import identify_language
from ncls_cli.text.languages import base_language

# The reference tool's models and layers.
_MODELS = {
    "en": "FacebookAI/roberta-large",
    "zh": "google-bert/bert-base-chinese",
    "tr": "dbmdz/bert-base-turkish-cased",
}
_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_LAYERS = {
    **{"roberta-large": 17, "roberta-base": 10, "xlm-roberta-large": 17, "xlm-roberta-base": 9},
    **{"bert-base-chinese": 8, "bert-base-uncased": 9, "bert-base-multilingual-cased": 9},
    **{"bert-base-turkish-cased": 10, "scibert_scivocab_uncased": 8, "deberta-xlarge-mnli": 40},
}
_CHARACTERS_AT_ONCE = 40_000  # limits the memory that token vectors take
_IDENTIFIED_FROM = 20  # references, since one alone may be too short


class BertScore(EncoderMetric):
    labels: ClassVar = {"bertscore": "BERTScore"}

    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        scores = [0.0] * len(items)
        sizes = [len(item.output) + sum(map(len, item.references)) for item in items]
        for encoder, places in self._by_encoder(items).items():
            places.sort(key=sizes.__getitem__)  # so that a batch needs little padding
            for window in batched_by_size(places, sizes.__getitem__, _CHARACTERS_AT_ONCE):
                texts = {t: None for p in window for t in (items[p].output, *items[p].references)}
                vectors = dict(zip(texts, encoder.token_vectors(list(texts)), strict=True))
                for place in window:
                    output, references = vectors[items[place].output], items[place].references
                    scores[place] = max(_f1(output, vectors[text]) for text in references)
        return for_mean(scores)

    def signature(self, items: Sequence[Item]) -> str:
        encoders = self._by_encoder(items)
        used = (f"{self.encoder_signature(each)}|layer:{each.layers}" for each in encoders)
        return "+".join(sorted(used)) + "|idf:no|rescaled:no|multiref:max"

    def _by_encoder(self, items: Sequence[Item]) -> dict[Encoder, list[int]]:
        groups, found = defaultdict(list), defaultdict[Encoder, list[int]](list)
        for place, item in enumerate(items):
            groups[item.language, item.script].append(place)
        for (language, script), places in groups.items():
            if not (name := self.named):
                sample = " ".join(items[p].references[0] for p in places[:_IDENTIFIED_FROM])
                language = language or identify_language(sample) or script
                name = _MODELS.get(base_language(language), _MULTILINGUAL)
            layer = self.options.layer or _LAYERS.get(Path(name).name)
            found[self.models.open_encoder(name, layer)] += places
        return found


def _f1(output: TokenVectors, reference: TokenVectors) -> float:
    """The special tokens at either end may be matched, and are not averaged."""
    if not (output.is_text.any() and reference.is_text.any()):
        return 0.0
    cosines = output.vectors @ reference.vectors.T
    precision = cosines.amax(dim=1)[output.is_text].mean().item()
    recall = cosines.amax(dim=0)[reference.is_text].mean().item()
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
