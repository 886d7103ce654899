"""What a model's name stands for. Reserved names come first, then folders, then the hub."""

import hashlib
import json
import re
from pathlib import Path

from ncls_cli.errors import NclsError, NoModel

STARTER = "starter"
STARTER_FOLDER = Path(__file__).parent.parent / STARTER
OPUS_MT = "Helsinki-NLP/opus-mt"

_MODEL_FILES = (".json", ".safetensors", ".bin", ".spm", ".model")
_VOCABULARIES = ("vocab.", "merges.")  # other text in the folder may be a log
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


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
    # A missing runs/x beside an existing runs/ is a typing error, not a name on the hub.
    on_hub = _HUB_NAME.fullmatch(name) and (
        name.startswith(OPUS_MT) or not Path(name).parent.is_dir()
    )
    if not (name and Path(name).is_dir()) and not on_hub:
        raise NoModel(f'there is no model "{name}"')
    return name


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
        from huggingface_hub import try_to_load_from_cache

        return f"{name}@{Path(str(try_to_load_from_cache(name, 'config.json'))).parent.name}"
    digest = hashlib.sha256()
    for path in sorted([*place.iterdir(), *place.glob("tokenizer.*/*")]):
        if path.is_file() and (path.suffix in _MODEL_FILES or path.name.startswith(_VOCABULARIES)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
