"""Everything between the settings and the first update, for a new run or a resumed one."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from ncls_cli.backends.names import is_our_folder, locate
from ncls_cli.corpus.glossary import read_glossary
from ncls_cli.errors import require
from ncls_cli.lines import STDIN, display_name
from ncls_cli.model.folder import load_config, load_vocabularies, open_folder
from ncls_cli.model.storage import Model, load_model
from ncls_cli.model.transformer import Transformer
from ncls_cli.store import Store
from ncls_cli.training.checkpoints import (
    Checkpoints,
    Progress,
    SavedState,
    claim_folder,
    run_identity,
    state_path,
)
from ncls_cli.training.corpus import Corpus, read_corpus, warn_of_mistakes, with_languages
from ncls_cli.training.dataset import make_datasets
from ncls_cli.training.initialization.embeddings import (
    adopt_embeddings,
    borrow_embeddings,
    set_output_priors,
)
from ncls_cli.training.initialization.finetuning import inherit, open_parent
from ncls_cli.training.initialization.lexicons import learn_lexicons
from ncls_cli.training.initialization.scratch import describe_model, initialize, make_vocabularies
from ncls_cli.training.loop import Run
from ncls_cli.training.plan import Plan
from ncls_cli.training.ranks import Ranks
from ncls_cli.training.settings import Settings, Task
from ncls_cli.training.updates import Updater
from ncls_cli.training.validation import Validator, affordable_records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Launch:
    """How a run is started, apart from what it learns."""

    folder: Path
    precision: str
    ranks: Ranks
    overwrite: bool = False
    skip_invalid: bool = False
    data_cache: Path | None = None
    preset: str | None = None


def default_preset(launch: Launch, init: str | None) -> str:
    """A resumed run keeps to what was chosen for it, whatever its parent has since become."""
    if init is None:
        return "base" if launch.ranks.device.type == "cuda" else "small"
    if state_path(launch.folder).exists() and not launch.overwrite:
        return "adapt" if SavedState(launch.folder).progress.preset == "adapt" else "finetune"
    place = locate(init)
    small = is_our_folder(place) and load_config(Path(place)).network.pretrained_embeddings
    return "adapt" if small else "finetune"


@contextmanager
def open_run(settings: Settings, plan: Plan, launch: Launch) -> Iterator[Run]:
    """Rank 0 prepares the data while the others wait. Then they find it ready."""
    ranks = launch.ranks
    if ranks.count > 1:
        _refuse_pipes(plan)
    own_data = state_path(launch.folder).with_name("data")
    store = Store(launch.data_cache or own_data, ranks.leads)
    with ExitStack() as stack:
        if ranks.leads:
            resuming = stack.enter_context(claim_folder(launch.folder, launch.overwrite))
            if not (launch.data_cache and _is_within(launch.data_cache, own_data)):
                # People share a model's folder, so however the run ends, its texts and tokens go.
                stack.callback(shutil.rmtree, own_data, ignore_errors=True)
            run = _prepare(settings, plan, launch, store, resuming)
            if not launch.data_cache:
                store.prune()
            ranks.highest(resuming)
        else:
            run = _prepare(settings, plan, launch, store, bool(ranks.highest(False)[0]))
        ranks.copy_from_leader(list(run.updater.model.network.weights().values()))
        yield run


def _is_within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _refuse_pipes(plan: Plan) -> None:
    for path in (path for task in plan.tasks.values() for path in (*task.data, *task.valid)):
        require(
            path != STDIN and not Path(path).is_fifo(),
            f"torchrun's ranks would each get a part of {display_name(path)}; give a FILE instead",
        )


def _prepare(settings: Settings, plan: Plan, launch: Launch, store: Store, resuming: bool) -> Run:
    folder, ranks = launch.folder, launch.ranks
    saved = SavedState(folder) if resuming else None
    glossaries = [read_glossary(path) for path in settings.lexicon]  # a bad one stops the run now
    terms = [read_glossary(path) for path in settings.glossary]
    corpus = read_corpus(plan, launch.skip_invalid, store)
    identity = run_identity(settings, plan, corpus)
    if saved:
        saved.check(identity)
        log.info("resuming %s after step %d", folder, saved.progress.step)
        # Its languages stay as they were recorded, however this version would identify them.
        known = load_config(folder).tasks
        tasks = {
            name: replace(
                t, source_lang=known[name].source_lang, target_lang=known[name].target_lang
            )
            for name, t in plan.tasks.items()
        }
    else:
        tasks = {name: with_languages(name, task, corpus) for name, task in plan.tasks.items()}
        if ranks.leads:
            warn_of_mistakes(tasks, corpus)
    model = _new_model(settings, tasks, corpus, folder if saved else None)
    if saved:  # it goes on with the hints that it began with
        for name, own in model.config.tasks.items():
            model.config.tasks[name] = replace(own, hints_figures=known[name].hints_figures)
    datasets = list(make_datasets(model.config, model.vocabularies, tasks, corpus, terms))
    if settings.init_embeddings is not None:
        set_output_priors(model, datasets)
    if model.config.network.copy and ranks.leads and not saved:
        learn_lexicons(model, datasets if settings.learns_lexicon else [], glossaries, store)
    network = model.network.to(ranks.device)
    weights = {name: task.weight for name, task in tasks.items()}
    updater = Updater(model, datasets, weights, settings, launch.precision, ranks)
    validated = ranks.leads and any(task.valid for task in tasks.values())
    progress = (
        saved.progress
        if saved
        else Progress(most_valid_records=affordable_records(settings), preset=launch.preset)
    )
    most = progress.most_valid_records
    validator = (
        Validator(model, tasks, corpus, settings, updater.dtype, most) if validated else None
    )
    if saved:
        saved.restore(updater)
    log.info(
        "training %.1fM parameters on %s in %s: %s",
        sum(parameter.numel() for parameter in network.parameters()) / 1e6,
        ranks.device if ranks.count == 1 else f"{ranks.count} {ranks.device.type} ranks",
        "bf16" if updater.is_fused or updater.dtype == torch.bfloat16 else "fp32",
        ", ".join(f"{name} ({t.source_lang} to {t.target_lang})" for name, t in tasks.items()),
    )
    checkpoints = Checkpoints(folder, model, getattr(torch, settings.weights_dtype), resuming)
    return Run(folder, settings, plan, identity, progress, updater, validator, checkpoints, ranks)


def _new_model(
    settings: Settings, tasks: dict[str, Task], corpus: Corpus, resumed: Path | None
) -> Model:
    """A resumed run takes its vocabularies from its own folder, so --init's model may be gone."""
    torch.manual_seed(settings.seed)
    if settings.init is not None:
        parent = load_model(open_folder(resumed)) if resumed else open_parent(settings.init, tasks)
        return inherit(
            parent, tasks, settings.dropout, settings.learns_lexicon, settings.learns_hints
        )
    vectors = None
    if resumed:
        vocabularies = load_vocabularies(resumed, load_config(resumed))
    elif settings.init_embeddings is not None:
        vocabularies, vectors = borrow_embeddings(settings, tasks, corpus)
    else:
        vocabularies = make_vocabularies(settings, tasks, corpus)
    config = describe_model(settings, tasks, vocabularies)
    network = Transformer(config.network)
    initialize(network, settings.initialization)
    if vectors is not None:
        adopt_embeddings(network, vectors)
    return Model(config, network, vocabularies)
