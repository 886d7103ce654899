"""What a command's results came from: the files that it names, and the models that it ran."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_endpoint, is_service, version_of
from ncls_cli.errors import NclsError
from ncls_cli.model.pretrained.downloads import split_revision
from ncls_cli.store import files_digests

# Names a file to which a command adds the models that it opened, since some are only defaults.
MODELS_LOG = "NCLS_MODELS_LOG"

DIGITS = 12  # of a digest, in a signature
_WRITTEN = ("--cache", "--failed", "--out", "--rejected")  # options whose file is no input


def named_files(arguments: Sequence[str]) -> dict[str, str]:
    """The digest of each file or model folder that the arguments may name."""
    found = {}
    for before, argument in zip(["", *arguments], arguments, strict=False):
        flag, _, value = argument.partition("=")
        if before in _WRITTEN or flag in _WRITTEN:
            continue
        for name in filter(None, (argument, value)):
            if digests := _digests(name):
                found[name] = "+".join(digest[:DIGITS] for digest in digests)
    return found


def _digests(name: str) -> list[str]:
    with suppress(OSError, ValueError):  # a prompt, say, is no valid path
        if name.startswith("cmd:"):
            from ncls_cli.backends.services.program import program_files

            return files_digests(program_files(name))
        if Path(name, "config.json").is_file():
            return [version_of(name)]
    return files_digests([Path(name)])


def model_version(name: str, checkpoint: str | None) -> str:
    """A commit of the hub, or a digest of the model's files. Empty if it is gone."""
    if is_service(name):
        return ""
    try:
        version = version_of(name)
    except NclsError:
        return ""
    if "@" in version:
        return version.rpartition("@")[2]
    kept = files_digests([Path(name, "checkpoints", f"{checkpoint}.safetensors")])
    return "+".join(digest[:DIGITS] for digest in (version, *kept))


def log_models(models: Models) -> None:
    """Run by each command as it ends. It does nothing unless `compare` started the command."""
    if not (path := os.environ.get(MODELS_LOG)):
        return
    checkpoint = models.runtime.checkpoint
    with Path(path).open("a", encoding="utf-8") as file:
        for name, generator in models.opened.items():
            version = model_version(name, checkpoint)
            if is_endpoint(name):
                shown = name
            elif is_service(name):
                continue  # its files are among the arguments
            else:
                shown = f"{split_revision(name)[0]}@{version} in {generator.arithmetic}"
            entry = {"name": name, "checkpoint": checkpoint, "version": version, "shown": shown}
            print(json.dumps(entry), file=file)
