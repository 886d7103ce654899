"""LaSE (Bhattacharjee et al. 2023): the same meaning, in the right language, and not too long."""

import logging
import math
import re
import unicodedata
from collections.abc import Sequence
from importlib.metadata import version
from typing import ClassVar

import numpy as np

from ncls_cli.metrics.encoding import EncoderMetric
from ncls_cli.metrics.metric import Item, for_mean
from ncls_cli.text.identification import identify_language, language_probability
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import HAN
from ncls_cli.text.words import has_words, load_jieba

log = logging.getLogger(__name__)

_MODEL = "sentence-transformers/LaBSE"
_SPARE_TOKENS = 6  # that an output may have over its reference
_ITEMS_AT_ONCE = 1024
_TOKEN = re.compile(rf"[{HAN}\u3041-\u30ff]|\d+|[^\s\d{HAN}\u3041-\u30ff]+")


class Lase(EncoderMetric):
    labels: ClassVar = {"lase": "LaSE"}
    takes_any_language: ClassVar = True

    def statistics(self, items: Sequence[Item]) -> np.ndarray:
        encoder = self.models.open_encoder(self.named or _MODEL)
        scores, in_other_language = [], 0
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            window = items[start : start + _ITEMS_AT_ONCE]
            texts = list({t: None for item in window for t in (item.output, *item.references)})
            vectors = dict(zip(texts, encoder.embed(texts), strict=True))
            for item in window:
                expected, found = _expected_language(item), identify_language(item.output)
                if found not in (None, expected):
                    in_other_language += 1
                confidence = 1 if found == expected else language_probability(item.output, expected)
                scores.append(confidence * _meaning_and_length(item, expected, vectors))
        if in_other_language > len(items) / 2:
            message = (
                "%d of %d outputs are not in the language that LaSE expects; name the right one "
                "with --lang"
            )
            log.warning(message, in_other_language, len(items))
        return for_mean(scores)

    def signature(self, items: Sequence[Item]) -> str:
        model = self.encoder_signature(self.models.open_encoder(self.named or _MODEL))
        reference = "|reference:summary" if any(item.crosses_to for item in items) else ""
        return f"{model}|langid:py3langid-{version('py3langid')}|multiref:max{reference}"


def _meaning_and_length(item: Item, language: str, vectors: dict[str, np.ndarray]) -> float:
    if not has_words(item.output):
        return 0.0
    length = count_tokens(item.output, language)
    return max(
        float(vectors[item.output] @ vectors[reference])
        * math.exp(min(0, 1 - length / (count_tokens(reference, language) + _SPARE_TOKENS)))
        for reference in item.references
    )


def _expected_language(item: Item) -> str:
    named = item.crosses_to or item.language
    return base_language(named or identify_language(item.references[0]) or item.script)


def count_tokens(text: str, language: str) -> int:
    """Count as XL-Sum's ROUGE does, where a space that punctuation leaves in Chinese is a token."""
    bare = "".join(" " if unicodedata.category(c)[0] in "PS" else c for c in text)
    if language == "zh":
        return len(load_jieba().lcut(" ".join(bare.split())))
    return len(_TOKEN.findall(bare))
