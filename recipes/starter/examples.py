"""Making a training example: in the house style, and now and then with placeholders."""

import random
from collections.abc import Iterable
from pathlib import Path

from ncls_cli.jsonl import Record
from recipes.starter.augmentation import Masker, as_typed
from recipes.starter.cleaning import house_style
from recipes.starter.corpora import read

_MASKED_SHARE = 0.04


class ExampleMaker:
    def __init__(self, data: Path, seed: str) -> None:
        """`data` is the folder that recipes.starter.sources wrote."""
        self.rng = random.Random(seed)
        self.common_words = {record["word"] for record in read(data / "common-words.jsonl")}
        terms = ((term["en"], term["zh"]) for term in read(data / "lexicon.jsonl"))
        self._mask = Masker(terms, self.rng)

    def example(self, source: str, target: str, /, **texts: str) -> Record:
        """`texts` are a document, and its target or its summary or both."""
        for field, language in (("document", source), ("target", target), ("summary", source)):
            if field in texts:
                texts[field] = house_style(texts[field], language)
        if self.rng.random() < _MASKED_SHARE:
            texts = self._mask(texts)
        return {**texts, "document": as_typed(texts["document"], source, self.rng)}


def join(sentences: Iterable[str], language: str) -> str:
    return ("" if language == "zh" else " ").join(sentences)
