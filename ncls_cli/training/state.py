"""What a run needs to go on where it stopped: one file in `state/`, replaced in one step."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from ncls_cli.errors import NclsError
from ncls_cli.files import replacing
from ncls_cli.jsonl import Record
from ncls_cli.store import file_digest
from ncls_cli.text.vocabulary import Vocabulary
from ncls_cli.training.corpus import Corpus
from ncls_cli.training.plan import Plan
from ncls_cli.training.settings import Settings
from ncls_cli.training.updates import Updater

FORMAT_VERSION = 2

# A resumed run may change these: they set its length and its reports, and not what it learns from.
_FREE = {"steps", "steps_per_group", "minutes", "patience"}
_FREE |= {"log_every", "save_every", "search", "weights_dtype"}
# These are compared by what they lead to: the tasks, and the vocabularies' contents.
_INDIRECT = {"tasks", "cycle", "phases", "source_vocab", "target_vocab", "lexicon"}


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


def state_path(folder: Path) -> Path:
    return folder / "state" / "training.safetensors"


def run_identity(settings: Settings, plan: Plan, corpus: Corpus) -> Record:
    """All that must stay the same for a run to be resumed, flat, as it reads back from JSON."""
    identity = {k: v for k, v in asdict(settings).items() if k not in _FREE | _INDIRECT}
    identity["mode"] = settings.mode or (None if settings.tasks else "tncls")
    for key in ("source_vocab", "target_vocab"):
        path = getattr(settings, key)
        identity[key] = path and hashlib.sha256(Vocabulary.load(path).files("")[""]).hexdigest()
    identity["copy"] = settings.learns_lexicon
    identity["lexicon"] = [file_digest(Path(path)) for path in settings.lexicon]
    identity["tasks"] = list(plan.tasks)
    identity["cycle"] = [asdict(phase) for phase in plan.phases]
    for name, task in plan.tasks.items():
        described = {**asdict(task), **corpus.fingerprint(task), "search": None}
        identity.update({f"{name}.{key}": value for key, value in described.items()})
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
        partial.write_bytes(save(tensors, {"ncls": json.dumps(header)}))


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
                "Use another --out, or --overwrite to start afresh"
            )

    def restore(self, updater: Updater) -> None:
        groups: dict[str, dict[str, Tensor]] = {"weights": {}, "optimizer": {}}
        try:
            for key, tensor in load_file(state_path(self._folder)).items():
                group, name = key.split("/")
                groups[group][name] = tensor.clone()  # the file is mapped, and will be replaced
            updater.model.network.load_weights(groups["weights"])
            updater.optimizers.load_tensors(groups["optimizer"])
        except (SafetensorError, KeyError, ValueError) as error:
            raise self._damaged(error) from None
        for stream, taken in zip(updater.streams, self._header["batches_taken"], strict=True):
            stream.taken = taken

    def _damaged(self, error: Exception) -> NclsError:
        where = state_path(self._folder)
        return NclsError(f"{where} is damaged ({error}); --overwrite starts afresh")


def _describe_change(key: str, before: object, now: object) -> str:
    task, _, part = key.rpartition(".")
    if part in ("data", "valid"):
        return f"the {'training' if part == 'data' else 'validation'} data of {task} changed"
    if key == "lexicon":
        return "the --lexicon files changed"
    if part.endswith("_vocab") and part != "joint_vocab":
        return f"{key} is another vocabulary"
    return f"{key} was {json.dumps(before)} and is now {json.dumps(now)}"
