"""The model folder of a run in progress: which weights it offers, and which it keeps."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ncls_cli.errors import NclsError
from ncls_cli.files import replacing
from ncls_cli.model.config import CHECKPOINTS
from ncls_cli.model.folder import CONFIG_FILE, checkpoint_path
from ncls_cli.model.storage import Model, replace_model, save_model, weights_bytes
from ncls_cli.training.state import Progress, state_path

Weights = dict[str, Tensor]

# The model is written before the state. Until both are, this file lets the next run start again.
_FIRST_SAVE = "state/first-save"


@contextmanager
def claim_folder(folder: Path, overwrite: bool) -> Iterator[bool]:
    """Hold the folder against other runs, and yield whether it has a run to resume."""
    created = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NclsError(f"another ncls train is writing {folder}") from None
        resumable = state_path(folder).exists()
        unfinished = (folder / _FIRST_SAVE).exists()
        if (folder / CONFIG_FILE).exists() and not (resumable or overwrite or unfinished):
            raise NclsError(
                f"{folder} holds a model but no training state to resume from. "
                "Use another --out, or --overwrite to replace it"
            )
        try:
            yield resumable and not overwrite
        except (NclsError, KeyboardInterrupt):
            # With no model in it, ./model would still become decode's default.
            if created and {path.name for path in folder.iterdir()} <= {"state"}:
                shutil.rmtree(folder)
            raise
    finally:
        os.close(descriptor)


class Checkpoints:
    def __init__(self, folder: Path, model: Model, dtype: torch.dtype, resumed: bool) -> None:
        self._folder = folder
        self._model = model
        self._dtype = dtype
        self._holds_another_run = not resumed

    def publish(self, weights: Weights) -> None:
        """Make these the weights that the folder decodes with."""
        replaces = self._holds_another_run and (self._folder / CONFIG_FILE).exists()
        self._take_over()
        (replace_model if replaces else save_model)(self._model, self._folder, weights, self._dtype)

    def name(self, name: str, weights: Weights) -> None:
        """Keep weights for `decode --checkpoint NAME`."""
        self._write(checkpoint_path(self._folder, name), weights, self._dtype)

    def keep(self, step: int) -> None:
        self._write(self._step_path(step), self._model.network.weights(), torch.float32)

    def load(self, step: int) -> Weights:
        try:
            return load_file(self._step_path(step))
        except (OSError, SafetensorError) as error:
            raise NclsError(f"{self._step_path(step)} is damaged: {error}") from None

    def average(self, steps: list[int]) -> Weights:
        first = self.load(steps[0])  # a lexicon's token ids are the same in each
        total = {name: each.clone() for name, each in first.items() if each.is_floating_point()}
        for weights in map(self.load, steps[1:]):
            for name in total:
                total[name] += weights[name]
        return first | {name: tensor / len(steps) for name, tensor in total.items()}

    def prune(self, progress: Progress) -> None:
        """Remove what the saved state no longer names, and what a crash left half written."""
        for path in [self._folder / _FIRST_SAVE, *self._folder.glob("state/.*.partial")]:
            path.unlink(missing_ok=True)
        wanted = [*progress.recent_steps, progress.best_step or 0]
        for path in set(self._step_paths()) - set(map(self._step_path, wanted)):
            path.unlink()

    def _take_over(self) -> None:
        """An overwritten run's model stays usable until this one first has weights to offer."""
        if self._holds_another_run:
            self._holds_another_run = False
            with replacing(self._folder / _FIRST_SAVE) as (partial,):
                partial.touch()
            named = [checkpoint_path(self._folder, name) for name in CHECKPOINTS]
            for path in [state_path(self._folder), *self._step_paths(), *named]:
                path.unlink(missing_ok=True)

    def _write(self, path: Path, weights: Weights, dtype: torch.dtype) -> None:
        with replacing(path) as (partial,):
            partial.write_bytes(weights_bytes(weights, dtype))

    def _step_path(self, step: int) -> Path:
        return state_path(self._folder).with_name(f"step-{step}.safetensors")

    def _step_paths(self) -> list[Path]:
        return list(state_path(self._folder).parent.glob("step-*.safetensors"))
