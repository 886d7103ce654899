"""What a model's name stands for. Reserved names come first, then folders, then the hub."""

import hashlib
import json
import re
from pathlib import Path

from ncls_cli.errors import NclsError, NoModel
from ncls_cli.model.pretrained.downloads import snapshot, split_revision

STARTER = "starter"
STARTER_FOLDER = Path(__file__).parent.parent / STARTER
OPUS_MT = "Helsinki-NLP/opus-mt"

_MODEL_FILES = (".json", ".safetensors", ".bin", ".spm", ".model")
_VOCABULARIES = ("vocab.", "merges.")  # other text in the folder may be a log
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(@\w[\w.-]*(/\w[\w.-]*)*)?", re.ASCII)


def is_service(name: str) -> bool:
    return name == "google" or name.startswith(("openai:", "cmd:"))


def is_endpoint(name: str | None) -> bool:
    """Whether it is a service that is reached over HTTP."""
    return name is not None and is_service(name) and not name.startswith("cmd:")


def locate(name: str) -> str:
    """A folder's path, or a name on the hub."""
    if is_service(name):
        raise NclsError(f'"{name}" is a service, but a local model is needed here')
    if name == STARTER:
        return str(STARTER_FOLDER)
    if not (name and Path(name).is_dir()) and not _is_on_hub(name):
        raise NoModel(f'there is no model "{name}"')
    return name


def _is_on_hub(name: str) -> bool:
    if is_service(name) or not (found := _HUB_NAME.fullmatch(name)) or Path(name).is_dir():
        return False
    # A missing runs/x beside an existing runs/ is a typing error, not a name on the hub.
    return name.startswith(OPUS_MT) or not Path(found[1]).parent.is_dir()


def pinned(name: str) -> str:
    """A downloaded model of the hub as owner/name@commit. Any other name stays as it is."""
    folder = snapshot(name) if _is_on_hub(name) else None
    return f"{split_revision(name)[0]}@{folder.name}" if folder else name


def is_our_folder(place: str) -> bool:
    """A folder is ours unless its config says that it is transformers'."""
    try:
        return "model_type" not in json.loads((Path(place) / "config.json").read_bytes())
    except (OSError, TypeError, ValueError):
        return Path(place).is_dir()


def version_of(name: str) -> str:
    """Changes when a local model's files do, wherever they lie. On the hub it is the commit."""
    place = Path(locate(name))
    if not place.is_dir():
        return pinned(name)
    digest = hashlib.sha256()
    for path in sorted([*place.iterdir(), *place.glob("tokenizer.*/*")]):
        if path.is_file() and (path.suffix in _MODEL_FILES or path.name.startswith(_VOCABULARIES)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
