"""The files of a model on the Hugging Face hub. A model that is on this machine needs no network.

A name is `owner/name`, or `owner/name@revision` with a branch, a tag or a commit.
"""

import json
import logging
import os
import textwrap
import time
from enum import Enum, auto
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from ncls_cli.errors import NoModel

log = logging.getLogger(__name__)

_CONFIG = "config.json"
_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_PATIENCE = 5  # seconds
_REPORT_SECONDS, _REPORTED_BYTES = 10, 10**7


class Presence(Enum):
    THERE = auto()
    ABSENT = auto()  # the hub says that it has none
    UNKNOWN = auto()  # the hub does not answer


def split_revision(name: str) -> tuple[str, str | None]:
    repository, _, revision = name.partition("@")
    return repository, revision or None


def snapshot(name: str) -> Path | None:
    """Its folder in the hub's cache, which is named by its commit. None before any download."""
    config = _cached(name, _CONFIG)
    return config.parent if isinstance(config, Path) else None


def is_downloaded(name: str) -> bool:
    """The weights come last, so a model that has them has its small files too."""
    return any(isinstance(_cached(name, file), Path) for file in _WEIGHTS)


def download(name: str, file: str) -> Path:
    """From the cache if it is there, and else of the same commit as the files that are."""
    if isinstance(path := _cached(name, file), Path):
        return path
    try:
        return _fetch(name, file)
    except Exception as error:  # the network, the hub and the disk each have their own
        raise _cannot_load(name, error) from None


def download_optional(name: str, file: str, is_standard: bool = True) -> Path | None:
    """None if the model has no such file.

    A `standard` file is one that transformers fetches with the weights. A cache that another tool
    filled may lack any other, so the hub gets a few seconds to say whether there is one.
    """
    from huggingface_hub.errors import EntryNotFoundError

    if (cached := _cached(name, file)) is not None:
        return cached or None
    if is_downloaded(name) and (is_standard or _ask(name, file) is Presence.UNKNOWN):
        return None
    try:
        return _fetch(name, file)
    except EntryNotFoundError:
        return None
    except Exception as error:
        raise _cannot_load(name, error) from None


def download_network(name: str) -> Path:
    """The folder with its configuration and all its weights."""
    folder = download(name, _CONFIG).parent
    download_optional(name, "generation_config.json")
    weights = next(filter(None, (download_optional(name, file) for file in _WEIGHTS)), None)
    if weights is None:
        weights = download(name, _WEIGHTS[0])  # it fails, and says why
    if weights.suffix == ".json":
        for shard in sorted(set(json.loads(weights.read_bytes())["weight_map"].values())):
            download(name, shard)
    return folder


def presence(name: str) -> Presence:
    """Whether a model is on this machine, or the hub offers it within seconds."""
    return Presence.THERE if is_downloaded(name) else _ask(name, _CONFIG)


def _cached(name: str, file: str) -> Any:
    """Its path, False if the hub is known to lack it, or None."""
    from huggingface_hub import try_to_load_from_cache

    repository, revision = split_revision(name)
    found = try_to_load_from_cache(repository, file, revision=revision)
    if found is None:
        return None
    return Path(found) if isinstance(found, str) else False


def _pinned(name: str) -> tuple[str, str | None]:
    repository, revision = split_revision(name)
    folder = snapshot(name)
    return repository, folder.name if folder else revision


def _fetch(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    repository, revision = _pinned(name)
    progress: Any = partial(_progress, f"{file} of {name}")
    return Path(hf_hub_download(repository, file, revision=revision, tqdm_class=progress))


def _progress(what: str, **settings: Any) -> Any:
    """A tqdm that logs a line now and then, which suits a terminal and a job's log alike."""
    from tqdm import tqdm

    class Logged(tqdm):
        reported_at = -float("inf")

        def display(self, *_: Any, **__: Any) -> None:
            is_due = time.monotonic() - self.reported_at > _REPORT_SECONDS
            if is_due and (self.total or 0) > _REPORTED_BYTES:
                self.reported_at = time.monotonic()
                log.info("downloading %s: %d of %d MB", what, self.n / 1e6, self.total / 1e6)

    return Logged(**settings | {"leave": False, "disable": False, "file": _Discard()})


class _Discard:
    def write(self, _text: str) -> None:
        pass


def _ask(name: str, file: str) -> Presence:
    import huggingface_hub as hub

    repository, revision = _pinned(name)
    answers: SimpleQueue[Presence] = SimpleQueue()

    def ask() -> None:
        try:
            url = hub.hf_hub_url(repository, file, revision=revision)
            hub.get_hf_file_metadata(url, timeout=_PATIENCE)
            answers.put(Presence.THERE)
        except Exception as error:  # each version of the client has its own
            answers.put(Presence.ABSENT if _says_absent(error) else Presence.UNKNOWN)

    Thread(target=ask, daemon=True).start()  # no time-out reaches the look-up of the host's name
    try:
        return answers.get(timeout=_PATIENCE)
    except Empty:
        return Presence.UNKNOWN


def _says_absent(error: Exception) -> bool:
    """To someone who is not logged in, the hub answers 401 for a model that does not exist."""
    return getattr(getattr(error, "response", None), "status_code", None) in (401, 404)


def _cannot_load(name: str, error: Exception) -> NoModel:
    from huggingface_hub import constants, errors

    if isinstance(error, errors.GatedRepoError):
        cause = "it is gated: accept its terms on the hub, and set $HF_TOKEN"
    elif isinstance(error, errors.RevisionNotFoundError):
        cause = "it has no such revision"
    elif isinstance(error, errors.RemoteEntryNotFoundError):
        cause = f"it has no {error.response.url.path.rpartition('/')[2]}"
    elif _says_absent(error):
        cause = "the hub has no such model; for a private one, set $HF_TOKEN"
    elif constants.HF_HUB_OFFLINE:
        cause = "it has not been downloaded, and $HF_HUB_OFFLINE is set"
    elif isinstance(error, errors.LocalEntryNotFoundError):
        hub = "the hub in $HF_ENDPOINT" if os.environ.get("HF_ENDPOINT") else "the hub"
        cause = f"{hub} cannot be reached, or refused; $HF_ENDPOINT can name a mirror"
    else:
        cause = textwrap.shorten(str(error), 200, placeholder=" ...") or type(error).__name__
    return NoModel(f'cannot load the model "{name}" ({cause})')
