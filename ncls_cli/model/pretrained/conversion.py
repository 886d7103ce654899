"""A checkpoint as a model of ours, converted once and then read from the user's cache folder."""

import hashlib
import json
import logging
import os
import shutil
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import save_file

from ncls_cli.errors import NclsError
from ncls_cli.model.config import ModelConfig, NetworkConfig
from ncls_cli.model.folder import CONFIG_FILE, WEIGHTS_FILE
from ncls_cli.model.packing import Packer
from ncls_cli.model.pretrained.checkpoint import Pretrained, read_pretrained
from ncls_cli.model.pretrained.families import FAMILIES
from ncls_cli.model.pretrained.hub import find_file, read_config, read_tokenizer
from ncls_cli.model.pretrained.tokenizer import entry_name
from ncls_cli.model.pretrained.weights import Unconvertible, convert_network, layout_of
from ncls_cli.model.storage import Model, checksums, load_network
from ncls_cli.model.transformer import Transformer
from ncls_cli.store import Store, user_cache

log = logging.getLogger(__name__)

_FORMAT_VERSION = 1  # raise it when the same checkpoint would give another copy
_DESCRIPTION = "description.json"
_OTHER_SEARCH = "it has generation settings that our search lacks"
_MOST_COPIES = 8  # the least recently used go


def load_converted(
    name: str, pack: Packer | None = None, to_search: bool = False
) -> tuple[Pretrained, Model]:
    """The model has no tasks yet. `to_search` also asks that our search write as transformers'."""
    config = find_file(name, CONFIG_FILE)
    layout_of(model_type := read_config(config).get("model_type", "unknown"))
    if to_search and not FAMILIES[model_type].forces_end:
        raise Unconvertible(_OTHER_SEARCH)
    try:
        pretrained, network = _read(name, _copy(name, config.parent, to_search), pack)
    except (OSError, SafetensorError) as error:
        log.info("%s is converted at every start, since no copy can be kept (%s)", name, error)
        pretrained, network = _convert(name, to_search)
    _check(pretrained, to_search)
    described = ModelConfig(network.config, entry_name("source"), {})
    return pretrained, Model(described, network, dict(pretrained.vocabularies))


def _check(pretrained: Pretrained, to_search: bool) -> None:
    if to_search and not pretrained.suits_our_search:
        raise Unconvertible(_OTHER_SEARCH)


def _convert(name: str, to_search: bool) -> tuple[Pretrained, Transformer]:
    pretrained, network = read_pretrained(name)
    _check(pretrained, to_search)
    their_ids = pretrained.vocabularies[entry_name("source")].their_ids
    return pretrained, convert_network(network, their_ids)


def _copy(name: str, origin: Path, to_search: bool) -> Path:
    """Each checkpoint has a store of its own, which holds only its latest revision."""
    if Path(name).is_dir():
        files = {path.name: path.stat() for path in sorted(origin.iterdir()) if path.is_file()}
        place = str(origin.resolve())
        revision = str([(file, s.st_size, s.st_ctime_ns) for file, s in files.items()])
    else:
        place, revision = name, origin.name  # the hub's cache names a folder by its commit
    root = user_cache() / "converted"
    own = root / hashlib.sha256(os.fsencode(place)).hexdigest()[:32]
    store = Store(own, checksums=False)

    def write(folder: Path) -> None:
        pretrained, network = _convert(name, to_search)
        log.info("keeping a converted copy of %s in %s", name, root)
        save_file(network.weights(), folder / WEIGHTS_FILE, checksums(network.weights()))
        pretrained.tokenizer.save_pretrained(folder)
        described = asdict(network.config), pretrained.config, pretrained.generation
        (folder / _DESCRIPTION).write_text(json.dumps(described, default=str))

    copy = store.entry("model", [_FORMAT_VERSION, version("transformers"), revision], write)
    with suppress(OSError):  # a copy that can only be read is still of use
        store.prune()
        own.touch()
        for stale in sorted(root.iterdir(), key=lambda path: -path.stat().st_mtime)[_MOST_COPIES:]:
            shutil.rmtree(stale)
    return copy


def _read(name: str, copy: Path, pack: Packer | None) -> tuple[Pretrained, Transformer]:
    try:
        network, *settings = json.loads((copy / _DESCRIPTION).read_bytes())
        pretrained = Pretrained(name, read_tokenizer(str(copy.resolve())), *settings)
        return pretrained, load_network(NetworkConfig(**network), copy / WEIGHTS_FILE, pack)
    except (NclsError, ValueError) as error:
        shutil.rmtree(copy, ignore_errors=True)
        raise OSError(f"the last one was damaged: {error}") from None
