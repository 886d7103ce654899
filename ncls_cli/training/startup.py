"""Everything between the settings and the first update, for a new run or a resumed one."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from ncls_cli.model.folder import Model, load_config, load_model, load_vocabularies
from ncls_cli.model.hardware import reuse_freed_memory
from ncls_cli.model.transformer import Transformer
from ncls_cli.training.assembly import describe_model, make_datasets, make_vocabularies
from ncls_cli.training.checkpoints import Checkpoints, claim_folder
from ncls_cli.training.corpus import Corpus, read_corpus, warn_of_mistakes, with_languages
from ncls_cli.training.inheritance import inherit, open_parent
from ncls_cli.training.initialization import initialize
from ncls_cli.training.loop import Run
from ncls_cli.training.plan import Plan, Task
from ncls_cli.training.settings import Settings
from ncls_cli.training.state import Progress, SavedState, run_identity
from ncls_cli.training.updates import Updater
from ncls_cli.training.validation import Validator

log = logging.getLogger(__name__)


@contextmanager
def open_run(
    settings: Settings,
    plan: Plan,
    folder: Path,
    device: torch.device,
    dtype: torch.dtype,
    overwrite: bool = False,
    skip_invalid: bool = False,
) -> Iterator[Run]:
    with claim_folder(folder, overwrite) as resuming:
        yield _prepare(settings, plan, skip_invalid, folder, device, dtype, resuming)


def _prepare(
    settings: Settings,
    plan: Plan,
    skip_invalid: bool,
    folder: Path,
    device: torch.device,
    dtype: torch.dtype,
    resuming: bool,
) -> Run:
    """A function of its own, so that the corpus's texts are freed before training starts."""
    corpus = read_corpus(plan, skip_invalid)
    identity = run_identity(settings, plan, corpus)
    saved = SavedState(folder) if resuming else None
    if saved:
        saved.check(identity)
        log.info("resuming %s after step %d", folder, saved.progress.step)
    tasks = {name: with_languages(name, task, corpus) for name, task in plan.tasks.items()}
    warn_of_mistakes(tasks, corpus)
    reuse_freed_memory()
    model = _new_model(settings, tasks, corpus, folder if saved else None)
    network = model.network.to(device)
    weights = {name: task.weight for name, task in tasks.items()}
    updater = Updater(model, make_datasets(model, tasks, corpus), weights, settings, dtype)
    validated = any(task.valid for task in tasks.values())
    validator = Validator(model, tasks, corpus, settings, dtype) if validated else None
    if saved:
        saved.restore(updater)
    log.info(
        "training %.1fM parameters on %s in %s: %s",
        sum(parameter.numel() for parameter in network.parameters()) / 1e6,
        device,
        "bf16" if dtype == torch.bfloat16 else "fp32",
        ", ".join(f"{name} ({t.source_lang} to {t.target_lang})" for name, t in tasks.items()),
    )
    checkpoints = Checkpoints(folder, model, getattr(torch, settings.weights_dtype), resuming)
    progress = saved.progress if saved else Progress()
    return Run(folder, settings, plan, identity, progress, updater, validator, checkpoints)


def _new_model(
    settings: Settings, tasks: dict[str, Task], corpus: Corpus, resumed: Path | None
) -> Model:
    """A resumed run takes its vocabularies from its own folder, and needs --init's no more."""
    torch.manual_seed(settings.seed)
    if settings.init:
        parent = load_model(resumed) if resumed else open_parent(settings.init, tasks)
        return inherit(parent, tasks, settings.dropout)
    if resumed:
        vocabularies = load_vocabularies(resumed, load_config(resumed))
    else:
        vocabularies = make_vocabularies(settings, tasks, corpus)
    config = describe_model(settings, tasks, vocabularies)
    network = Transformer(config.network)
    initialize(network, settings.initialization)
    return Model(config, network, vocabularies)
