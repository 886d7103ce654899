"""What a run writes: the weights that its folder offers or keeps, and the state to resume from."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ncls_cli.errors import NclsError
from ncls_cli.files import replacing
from ncls_cli.jsonl import Record
from ncls_cli.model.config import CHECKPOINTS
from ncls_cli.model.folder import CONFIG_FILE, checkpoint_path
from ncls_cli.model.storage import (
    Model,
    checksums,
    load_checked,
    replace_model,
    save_model,
    weights_bytes,
)
from ncls_cli.store import file_digest
from ncls_cli.text.vocabulary import Vocabulary
from ncls_cli.training.corpus import Corpus
from ncls_cli.training.plan import Plan
from ncls_cli.training.settings import Settings
from ncls_cli.training.updates import Updater

FORMAT_VERSION = 3

# A resumed run may change these: they set its length and its reports, and not what it learns from.
_FREE = {"steps", "steps_per_group", "minutes", "patience"}
_FREE |= {"log_every", "save_every", "search", "weights_dtype", "compile"}
# These are compared by what they lead to: the tasks, and the vocabularies' contents.
_INDIRECT = {"tasks", "cycle", "phases", "source_vocab", "target_vocab", "lexicon", "glossary"}
Weights = dict[str, Tensor]

# The model is written before the state. Until both are, this file lets the next run start again.
_FIRST_SAVE = "state/first-save"
_LOCK = "state/lock"


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    best_step: int | None = None
    best_figures: Record | None = None
    checks_since_best: int = 0
    recent_steps: list[int] = field(default_factory=list)  # the checkpoints kept for averaging
    # These are settled as a run begins. State of format version 1 has neither.
    most_valid_records: int | None = None  # of each task, where time is short
    preset: str | None = None
    tokens: int = 0  # trained on, of both sides. State before version 3 did not count them.


def state_path(folder: Path) -> Path:
    return folder / "state" / "training.safetensors"


def run_identity(settings: Settings, plan: Plan, corpus: Corpus) -> Record:
    """All that must stay the same for a run to be resumed, flat, as it reads back from JSON."""
    identity = {k: v for k, v in asdict(settings).items() if k not in _FREE | _INDIRECT}
    identity["mode"] = settings.mode or (None if settings.tasks else "tncls")
    for key in ("source_vocab", "target_vocab"):
        identity[key] = path = getattr(settings, key)
        if path:
            identity[key] = hashlib.sha256(Vocabulary.load(path).files("")[""]).hexdigest()
    identity["copy"] = settings.learns_lexicon
    identity["hints"] = settings.learns_hints
    for key in ("lexicon", "glossary"):
        identity[key] = [file_digest(Path(path)) for path in getattr(settings, key)]
    identity["tasks"] = list(plan.tasks)
    identity["cycle"] = [asdict(phase) for phase in plan.phases]
    for name, task in plan.tasks.items():
        described = {**asdict(task), **corpus.fingerprint(task), "search": None}
        for key, value in described.items():
            identity[f"{name}.{key.removesuffix('_field')}"] = None if value == "" else value
    return json.loads(json.dumps(identity))


def save_state(folder: Path, identity: Record, progress: Progress, updater: Updater) -> None:
    network = updater.model.network
    tensors = {
        **{f"weights/{name}": tensor for name, tensor in network.weights().items()},
        **{f"optimizer/{name}": tensor for name, tensor in updater.optimizers.tensors().items()},
    }
    header = {
        "format_version": FORMAT_VERSION,
        "identity": identity,
        "progress": asdict(progress),
        "batches_taken": [stream.taken for stream in updater.streams],
    }
    with replacing(state_path(folder)) as (partial,):
        partial.write_bytes(save(tensors, {"ncls": json.dumps(header)} | checksums(tensors)))


class SavedState:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            with safe_open(state_path(folder), "pt") as file:
                self._header = json.loads(file.metadata()["ncls"])
            if self._header["format_version"] > FORMAT_VERSION:
                raise NclsError(f"{state_path(folder)} is in a newer format; upgrade ncls")
            self.progress = Progress(**self._header["progress"])
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise self._damaged(error) from None

    def check(self, identity: Record) -> None:
        """Refuse to resume with other data or settings, naming them."""
        # A setting that is newer than the run stood at its default.
        defaults = {k: v for k, v in asdict(Settings()).items() if k in identity}
        before = defaults | self._header["identity"]
        changes = [
            _describe_change(key, before[key], value)
            for key, value in identity.items()
            if before.get(key, value) != value
        ]
        if changes:
            more = f" (and {len(changes) - 4} more)" if len(changes) > 4 else ""
            raise NclsError(
                f"cannot resume {self._folder}: {'; '.join(changes[:4])}{more}. "
                "Use another --out, or add --overwrite to start again"
            )

    def restore(self, updater: Updater) -> None:
        groups: dict[str, dict[str, Tensor]] = {"weights": {}, "optimizer": {}}
        try:
            for key, tensor in load_checked(state_path(self._folder)).items():
                group, name = key.split("/")
                groups[group][name] = tensor
            updater.model.network.load_weights(groups["weights"])
            updater.optimizers.load_tensors(groups["optimizer"])
        except NclsError as error:
            raise NclsError(f"{error}; add --overwrite to start again") from None
        except (KeyError, ValueError) as error:
            raise self._damaged(error) from None
        for stream, taken in zip(updater.streams, self._header["batches_taken"], strict=True):
            stream.taken = taken

    def _damaged(self, error: Exception) -> NclsError:
        where = state_path(self._folder)
        return NclsError(f"{where} is damaged ({error}); add --overwrite to start again")


def _describe_change(key: str, before: object, now: object) -> str:
    task, _, part = key.rpartition(".")
    if part in ("data", "valid"):
        return f"the {'training' if part == 'data' else 'validation'} data of {task} changed"
    if key in ("lexicon", "glossary"):
        return f"the --{key} files changed"
    if part.endswith("_vocab") and part != "joint_vocab":
        return f"{key} is a different vocabulary"
    return f"{key} was {json.dumps(before)} and is now {json.dumps(now)}"


@contextmanager
def claim_folder(folder: Path, overwrite: bool) -> Iterator[bool]:
    """Hold the folder against other runs, and yield whether it has a run to resume."""
    created = not folder.exists()
    (folder / _LOCK).parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise NclsError(
            f"another ncls train is writing to {folder}; wait for it, or use another --out"
        ) from None
    with held:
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
        save = replace_model if replaces else save_model
        save(self._model, self._folder, weights, self._dtype)

    def name(self, name: str, weights: Weights) -> None:
        """Keep weights for `decode --checkpoint NAME`."""
        self._write(checkpoint_path(self._folder, name), weights, self._dtype)

    def keep(self, step: int) -> None:
        self._write(self._step_path(step), self._model.network.weights(), torch.float32)

    def load(self, step: int) -> Weights:
        return load_checked(self._step_path(step))

    def average(self, steps: list[int]) -> Weights:
        first = self.load(steps[0])  # a lexicon's token ids are the same in each
        total = {name: each.clone() for name, each in first.items() if each.is_floating_point()}
        for weights in map(self.load, steps[1:]):
            for name in total:
                total[name] += weights[name]
        return first | {name: tensor / len(steps) for name, tensor in total.items()}

    def prune(self, progress: Progress) -> None:
        """Remove what the saved state no longer names, and what a crash left half written."""
        for path in [self._folder / _FIRST_SAVE, *self._folder.glob("**/.*.*.*.partial")]:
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
