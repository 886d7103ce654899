"""A model in torch, and saving it to a self-contained folder."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor

from ncls_cli.files import replacing
from ncls_cli.model.config import ModelConfig, NetworkConfig
from ncls_cli.model.folder import (
    CONFIG_FILE,
    FORMAT,
    FORMAT_VERSION,
    STAND_IN,
    WEIGHTS_FILE,
    StoredModel,
)
from ncls_cli.model.transformer import Transformer
from ncls_cli.model.weights import CHECKSUMS, SCALES, Weights, WeightsFile, checksum
from ncls_cli.text.vocabulary import Tokenizer


@dataclass
class Model:
    config: ModelConfig
    network: Transformer
    vocabularies: dict[str, Tokenizer]  # by file name


def weights_bytes(weights: dict[str, Tensor], dtype: torch.dtype = torch.float32) -> bytes:
    """In int8, each row of a matrix has a scale of its own, and vectors stay in fp32."""
    stored = {}
    for name, tensor in weights.items():
        tensor = tensor.cpu()
        if not tensor.is_floating_point() or (dtype == torch.int8 and tensor.ndim == 1):
            stored[name] = tensor
        elif dtype == torch.int8:
            scales = tensor.abs().amax(dim=1, keepdim=True).clamp(min=1e-20) / 127
            stored[name] = (tensor / scales).round().to(torch.int8)
            stored[name + SCALES] = scales
        else:
            stored[name] = tensor.to(dtype)
    return save(stored, checksums(stored))


def checksums(tensors: dict[str, Tensor]) -> dict[str, str]:
    """Metadata for a safetensors file."""
    sums = {name: checksum(tensors[name].detach().cpu().numpy()) for name in sorted(tensors)}
    return {CHECKSUMS: json.dumps(sums)}


def load_checked(path: Path) -> dict[str, Tensor]:
    file = WeightsFile(path)
    return {name: torch.from_numpy(file.array(name)) for name in sorted(file.names)}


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
    stand_in, partial = folder / STAND_IN, folder / f"{STAND_IN}.partial"
    try:
        shutil.rmtree(partial, ignore_errors=True)
        if not stand_in.exists():  # else a killed run's stands in already
            save_model(model, partial, weights, dtype)
            partial.rename(stand_in)
        save_model(model, folder, weights, dtype)
        stand_in.rename(partial)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def load_model(stored: StoredModel) -> Model:
    network = load_network(stored.config.network, stored.weights)
    return Model(stored.config, network, stored.vocabularies)


def load_network(config: NetworkConfig, weights: Weights) -> Transformer:
    """In fp32, on the CPU."""
    network = Transformer(config)
    for name, tensor in network.named_tensors().items():
        stored = weights.read(name, *tensor.shape)
        array = stored.floats() if tensor.is_floating_point() else stored.values
        tensor.data = torch.from_numpy(array).to(tensor.dtype)
    weights.check_all_were_read()
    return network
