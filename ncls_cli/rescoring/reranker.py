"""Weights with the models behind their features, and the one file that stores them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ncls_cli.errors import BadSetting, NclsError
from ncls_cli.files import open_for_writing
from ncls_cli.rescoring.language_model import ORDER, LanguageModel, Level
from ncls_cli.schema import from_table
from ncls_cli.text.lexicon import Lexicon

FORMAT = "ncls-reranker"
FORMAT_VERSION = 1


@dataclass
class Mix:
    weights: dict[str, float] = field(default_factory=dict)
    reverse_model: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None


@dataclass
class Reranker:
    mix: Mix = field(default_factory=Mix)
    lexicon: Lexicon | None = None
    language_model: LanguageModel | None = None

    def save(self, path: Path) -> None:
        arrays = {}
        if self.lexicon:
            arrays["lexicon.words"] = _packed(self.lexicon.ids)
            arrays["lexicon.keys"] = self.lexicon.keys
            arrays["lexicon.probabilities"] = self.lexicon.probabilities
        if self.language_model:
            arrays["ngrams.words"] = _packed(self.language_model.ids)
            for order, level in enumerate(self.language_model.levels, 1):
                arrays |= {f"ngrams.{order}.{name}": part for name, part in level._asdict().items()}
        # safetensors writes an array's memory as it lies, whatever its strides.
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        header = {"format": FORMAT, "format_version": str(FORMAT_VERSION)}
        with open_for_writing(path) as stream:
            stream.write(save(arrays, {**header, "mix": json.dumps(asdict(self.mix))}))


def load_reranker(path: Path) -> Reranker:
    """Read a file that `Reranker.save` wrote."""
    if not path.is_file():
        raise NclsError(f"there is no reranker {path}; make one with: ncls rerank --tune")
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if header.get("format") != FORMAT:
                raise NclsError(f"{path} is not a reranker that ncls rerank --tune wrote")
            if int(header["format_version"]) > FORMAT_VERSION:
                raise NclsError(f"{path} is in a newer reranker format; upgrade ncls")
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        reranker = Reranker(from_table(Mix, json.loads(header["mix"])))
        if arrays:
            table = arrays["lexicon.keys"], arrays["lexicon.probabilities"]
            reranker.lexicon = Lexicon(_unpacked(arrays["lexicon.words"]), *table)
            levels = [
                Level(*(arrays[f"ngrams.{order}.{name}"] for name in Level._fields))
                for order in range(1, ORDER + 1)
            ]
            reranker.language_model = LanguageModel(_unpacked(arrays["ngrams.words"]), levels)
    except (BadSetting, KeyError, SafetensorError, ValueError) as error:
        raise NclsError(f"{path} is damaged, or is not a reranker: {error}") from None
    return reranker


def _packed(ids: dict[str, int]) -> np.ndarray:
    return np.frombuffer("\n".join(ids).encode(), np.uint8)


def _unpacked(words: np.ndarray) -> dict[str, int]:
    return {word: place for place, word in enumerate(words.tobytes().decode().split("\n"))}
