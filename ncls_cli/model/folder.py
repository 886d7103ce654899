"""A model folder. Reading it needs no torch, and runs no code."""

import json
from dataclasses import dataclass
from pathlib import Path

from ncls_cli.errors import BadSetting, NclsError
from ncls_cli.model.config import ModelConfig
from ncls_cli.model.pretrained.tokenizer import PretrainedTokenizer
from ncls_cli.model.weights import Weights, WeightsFile
from ncls_cli.schema import from_table
from ncls_cli.text.vocabulary import Tokenizer, Vocabulary

FORMAT = "ncls-model"
FORMAT_VERSION = 4

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
STAND_IN = ".replacement"  # a whole model, which answers while the files beside it are replaced


@dataclass(frozen=True)
class StoredModel:
    """All that is needed to run a model or to train it further. Its weights are not read yet."""

    config: ModelConfig
    vocabularies: dict[str, Tokenizer]  # by file name
    weights: Weights


def open_folder(folder: Path, checkpoint: str | None = None) -> StoredModel:
    if (folder / STAND_IN).is_dir():
        folder /= STAND_IN
    config = load_config(folder)
    path = checkpoint_path(folder, checkpoint) if checkpoint else folder / WEIGHTS_FILE
    if checkpoint and not path.exists():
        raise NclsError(f"{folder} has no {checkpoint} checkpoint; leave out --checkpoint")
    return StoredModel(config, load_vocabularies(folder, config), WeightsFile(path))


def checkpoint_path(folder: Path, name: str) -> Path:
    return folder / "checkpoints" / f"{name}.safetensors"


def load_config(folder: Path) -> ModelConfig:
    if not (folder / CONFIG_FILE).is_file():
        raise NclsError(f"{folder} is not a model folder: it has no {CONFIG_FILE}")
    try:
        table = dict(json.loads((folder / CONFIG_FILE).read_bytes()))
        if table.pop("format", None) != FORMAT:
            raise NclsError(f"{folder} is not a model that ncls train wrote")
        if table.pop("format_version", None) > FORMAT_VERSION:
            raise NclsError(f"{folder} is in a newer model format; upgrade ncls")
        config = from_table(ModelConfig, table)
        if any(Path(name).name != name or name == ".." for name in config.vocabulary_files):
            raise ValueError("it names a vocabulary outside the folder")
        if not config.tasks or any(
            task.decoder not in config.network.decoders for task in config.tasks.values()
        ):
            raise ValueError("its tasks do not match its decoders")
    except (BadSetting, TypeError, ValueError) as error:
        raise NclsError(f"{folder / CONFIG_FILE} is damaged: {error}") from None
    return config


def load_vocabularies(folder: Path, config: ModelConfig) -> dict[str, Tokenizer]:
    vocabularies: dict[str, Tokenizer] = {}
    for name in config.vocabulary_files:
        kind = Vocabulary if name.endswith(".jsonl") else PretrainedTokenizer
        vocabularies[name] = kind.load(str(folder / name))
    rows = [(config.source_vocabulary, config.network.source_size)]
    rows += [
        (task.vocabulary, config.network.decoders[task.decoder]) for task in config.tasks.values()
    ]
    for name, size in rows:
        spare = size - len(vocabularies[name]) - len(config.prefix_tokens)
        # A pretrained embedding may have rows that no token uses.
        if spare < 0 or (spare and isinstance(vocabularies[name], Vocabulary)):
            raise NclsError(f"{folder} is damaged: {name} is not this model's vocabulary")
    return vocabularies
