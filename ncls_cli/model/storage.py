"""A model in memory, and saving it to a self-contained folder and loading it from one."""

import json
import shutil
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ncls_cli.errors import NclsError
from ncls_cli.files import replacing
from ncls_cli.model.config import ModelConfig, NetworkConfig
from ncls_cli.model.folder import (
    CONFIG_FILE,
    FORMAT,
    FORMAT_VERSION,
    STAND_IN,
    WEIGHTS_FILE,
    checkpoint_path,
    load_config,
    load_vocabularies,
)
from ncls_cli.model.packing import Packer
from ncls_cli.model.transformer import Transformer
from ncls_cli.text.vocabulary import Tokenizer

_CHECKSUMS = "crc32"
_SCALES = ":scales"  # after the name of an int8 matrix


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
            stored[name + _SCALES] = scales
        else:
            stored[name] = tensor.to(dtype)
    return save(stored, checksums(stored))


def checksums(tensors: dict[str, Tensor]) -> dict[str, str]:
    """Metadata for a safetensors file. Older files have none, and are taken on trust."""
    return {_CHECKSUMS: json.dumps({name: _checksum(tensors[name]) for name in sorted(tensors)})}


def checked_reader(file: Any) -> Callable[[str], Tensor]:
    """Reads a tensor of an open safetensors file. ValueError, if it is not as it was written."""
    expected = json.loads((file.metadata() or {}).get(_CHECKSUMS, "{}"))

    def read(name: str) -> Tensor:
        tensor = file.get_tensor(name)
        if name in expected and _checksum(tensor) != expected[name]:
            raise ValueError(f"the checksum of {name} does not match")
        return tensor

    return read


def load_checked(path: Path) -> dict[str, Tensor]:
    with safe_open(path, "pt", backend="pread") as file:
        read = checked_reader(file)
        return {name: read(name) for name in file.offset_keys()}


def _checksum(tensor: Tensor) -> int:
    return zlib.crc32(tensor.detach().cpu().flatten().view(torch.uint8).numpy().data)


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


def load_model(folder: Path, checkpoint: str | None = None, pack: Packer | None = None) -> Model:
    if (folder / STAND_IN).is_dir():
        folder /= STAND_IN
    config = load_config(folder)
    path = checkpoint_path(folder, checkpoint) if checkpoint else folder / WEIGHTS_FILE
    if checkpoint and not path.exists():
        raise NclsError(f"{folder} has no {checkpoint} checkpoint; leave out --checkpoint")
    return Model(
        config, load_network(config.network, path, pack), load_vocabularies(folder, config)
    )


def load_network(config: NetworkConfig, path: Path, pack: Packer | None = None) -> Transformer:
    """In fp32 on the CPU. Each layer is packed as it is read, so the floats are never all held."""
    network = Transformer(config)
    try:
        with safe_open(path, "pt", backend="pread") as file:
            names = [name for name in file.offset_keys() if not name.endswith(_SCALES)]
            network.check_shapes({name: file.get_slice(name).get_shape() for name in names})
            read = checked_reader(file)
            for name in list(network.weights()):
                place, _, kind = name.rpartition(".")
                layer = network.get_submodule(place)
                tensor = read(name)
                if tensor.dtype == torch.int8:
                    tensor = tensor * read(name + _SCALES)
                getattr(layer, kind).data = tensor.to(getattr(layer, kind).dtype)
                if pack and isinstance(layer, nn.Linear) and kind == "bias":  # it comes second
                    network.set_submodule(place, pack(layer.weight.data, layer.bias.data))
    except (OSError, SafetensorError, ValueError) as error:
        raise NclsError(f"{path} is damaged: {error}") from None
    return network
