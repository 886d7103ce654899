"""A Marian, BART, mBART or NLLB checkpoint, opened as a model of ours."""

import hashlib
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError

from ncls_cli.files import os_errors
from ncls_cli.model.config import ModelConfig
from ncls_cli.model.folder import CONFIG_FILE, WEIGHTS_FILE, StoredModel
from ncls_cli.model.pretrained.checkpoint import Pretrained
from ncls_cli.model.pretrained.families import FAMILIES
from ncls_cli.model.pretrained.hub import (
    find_file,
    find_optional_file,
    read_config,
    read_network,
    read_tokenizer,
)
from ncls_cli.model.pretrained.layout import ConvertedWeights, Unconvertible, check_convertible
from ncls_cli.model.pretrained.tokenizer import entry_name
from ncls_cli.model.weights import WeightsFile
from ncls_cli.store import Store, user_cache

log = logging.getLogger(__name__)

_FORMAT_VERSION = 2  # raise it when the same checkpoint would give another copy
_MOST_COPIES = 8  # the least recently used go


def open_checkpoint(name: str, to_search: bool = False) -> tuple[Pretrained, StoredModel]:
    """The model has no tasks yet. `to_search` also asks that our search write as transformers'."""
    config_path = find_file(name, CONFIG_FILE)
    config = read_config(config_path)
    check_convertible(config)
    # An older checkpoint has its settings for generation among the others.
    generation = read_config(find_optional_file(name, "generation_config.json") or config_path)
    pretrained = Pretrained(name, read_tokenizer(name), config, generation)
    if to_search and not (
        FAMILIES[config["model_type"]].forces_end and pretrained.suits_our_search
    ):
        raise Unconvertible("it has generation settings that our search lacks")
    their_ids = pretrained.vocabularies[entry_name("source")].their_ids
    weights = ConvertedWeights(_weights_file(name, config_path.parent), config, their_ids)
    described = ModelConfig(weights.config, entry_name("source"), {})
    return pretrained, StoredModel(described, dict(pretrained.vocabularies), weights)


def _weights_file(name: str, origin: Path) -> WeightsFile:
    """The checkpoint's own, or a copy of weights that only torch can read, such as pickled ones."""
    if path := find_optional_file(name, WEIGHTS_FILE):
        file = WeightsFile(path)
        if all(file.dtype(each) != "BF16" for each in file.names):
            return file
    try:
        return WeightsFile(_kept_copy(name, origin) / WEIGHTS_FILE)
    except (OSError, SafetensorError) as error:
        log.info("%s is converted at every start, since no copy can be kept (%s)", name, error)
    with tempfile.TemporaryDirectory() as folder:  # an open file outlives its name
        _write_copy(name, Path(folder))
        return WeightsFile(Path(folder) / WEIGHTS_FILE)


def _write_copy(name: str, folder: Path) -> None:
    from safetensors.torch import save_model

    network = read_network(name)
    with os_errors(folder):
        save_model(network, str(folder / WEIGHTS_FILE))


def _kept_copy(name: str, origin: Path) -> Path:
    """Each checkpoint has a store of its own, which holds only its latest revision."""
    if Path(name).is_dir():
        files = {path.name: path.stat() for path in sorted(origin.iterdir()) if path.is_file()}
        place = str(origin.resolve())
        revision = str([(file, s.st_size, s.st_ctime_ns) for file, s in files.items()])
    else:
        place, revision = name, origin.name  # the hub's cache names a folder by its commit
    root = user_cache() / "converted"
    own = root / hashlib.sha256(os.fsencode(place)).hexdigest()[:32]
    store = Store(own)

    def write(folder: Path) -> None:
        log.info("keeping a copy of %s as safetensors in %s", name, root)
        _write_copy(name, folder)

    copy = store.entry("model", [_FORMAT_VERSION, revision], write)
    with suppress(OSError):  # a copy that can only be read is still of use
        store.prune()
        own.touch()
        for stale in sorted(root.iterdir(), key=lambda path: -path.stat().st_mtime)[_MOST_COPIES:]:
            shutil.rmtree(stale)
    return copy
