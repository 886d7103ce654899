"""A model, and the self-contained folder that stores it. Loading runs no code from the folder."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from ncls_cli.errors import BadSetting, NclsError
from ncls_cli.files import replacing
from ncls_cli.model.config import ModelConfig
from ncls_cli.model.pretrained_tokenizer import PretrainedTokenizer
from ncls_cli.model.transformer import Transformer
from ncls_cli.schema import from_table
from ncls_cli.text.vocabulary import Tokenizer, Vocabulary

FORMAT = "ncls-model"
FORMAT_VERSION = 2

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
_STAND_IN = ".replacement"


@dataclass
class Model:
    config: ModelConfig
    network: Transformer
    vocabularies: dict[str, Tokenizer]  # by file name


def checkpoint_path(folder: Path, name: str) -> Path:
    return folder / "checkpoints" / f"{name}.safetensors"


def weights_bytes(weights: dict[str, Tensor], dtype: torch.dtype = torch.float32) -> bytes:
    return save(
        {
            name: tensor.to("cpu", dtype if tensor.is_floating_point() else tensor.dtype)
            for name, tensor in weights.items()
        }
    )


def save_model(
    model: Model,
    folder: Path,
    weights: dict[str, Tensor] | None = None,
    dtype: torch.dtype = torch.float32,
) -> None:
    """Write the folder, with the given weights in place of the network's own."""
    config = {"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(model.config)}
    files = {}
    for name, vocabulary in model.vocabularies.items():
        files.update(vocabulary.files(name))
    files[WEIGHTS_FILE] = weights_bytes(weights or model.network.weights(), dtype)
    files[CONFIG_FILE] = (json.dumps(config, indent=2, ensure_ascii=False) + "\n").encode()
    with replacing(*(folder / name for name in files)) as partials:
        for partial, contents in zip(partials, files.values(), strict=True):
            partial.write_bytes(contents)


def replace_model(
    model: Model, folder: Path, weights: dict[str, Tensor], dtype: torch.dtype
) -> None:
    """`save_model` over another model, whose files must never be found mixed with this one's.

    Several files cannot be renamed in one step. So a whole copy stands in while they are.
    """
    stand_in, partial = folder / _STAND_IN, folder / f"{_STAND_IN}.partial"
    try:
        shutil.rmtree(partial, ignore_errors=True)
        if not stand_in.exists():  # else a killed run's stands in already
            save_model(model, partial, weights, dtype)
            partial.rename(stand_in)
        save_model(model, folder, weights, dtype)
        stand_in.rename(partial)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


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


def load_model(folder: Path, checkpoint: str | None = None) -> Model:
    """The model in fp32 on the CPU, ready for inference."""
    if (folder / _STAND_IN).is_dir():
        folder /= _STAND_IN
    config = load_config(folder)
    path = checkpoint_path(folder, checkpoint) if checkpoint else folder / WEIGHTS_FILE
    if checkpoint and not path.exists():
        raise NclsError(f"{folder} has no {checkpoint} checkpoint; leave out --checkpoint")
    network = Transformer(config.network).eval()
    try:
        network.load_weights(load_file(path, backend="pread"), adopt=True)  # one copy in memory
    except (OSError, SafetensorError, ValueError) as error:
        raise NclsError(f"{path} is damaged: {error}") from None
    return Model(config, network, load_vocabularies(folder, config))
