"""Fine-tuning: a model for new tasks, with the vocabularies and weights of an existing one."""

import logging
from dataclasses import replace
from pathlib import Path

import torch

from ncls_cli.backends.names import is_our_folder, locate
from ncls_cli.errors import NclsError, require
from ncls_cli.hints.hint import MARKS
from ncls_cli.model.config import ModelConfig, TaskConfig
from ncls_cli.model.folder import open_folder
from ncls_cli.model.pretrained.conversion import open_checkpoint
from ncls_cli.model.pretrained.families import Framing
from ncls_cli.model.pretrained.layout import Unconvertible
from ncls_cli.model.storage import Model, load_model
from ncls_cli.model.transformer import Transformer
from ncls_cli.search.options import MAX_LENGTH, SearchOptions
from ncls_cli.text.languages import base_language
from ncls_cli.text.vocabulary import BOS
from ncls_cli.training.initialization.scratch import initialize_copier
from ncls_cli.training.settings import Task

log = logging.getLogger(__name__)


def open_parent(name: str, tasks: dict[str, Task]) -> Model:
    place = locate(name)
    if is_our_folder(place):
        return load_model(open_folder(Path(place)))
    try:
        pretrained, stored = open_checkpoint(place)
    except Unconvertible as why:
        raise NclsError(f"{name} cannot be fine-tuned here: {why}") from None
    model = load_model(stored)
    crossing = next((task.target_lang for task in tasks.values() if task.kind != "ms"), None)
    for task_name, task in tasks.items():
        written = None if task.kind == "ms" else task.target_lang
        if mismatch := pretrained.mismatch(task.source_lang, written):
            log.warning("%s, so its vocabulary may not suit the data", mismatch)
        # A language tag in the source is one that a monolingual task shares with the others.
        shares = task.kind == "ms" and pretrained.framing == Framing.TAG_IN_SOURCE
        own = pretrained.task(task.kind, task.source_lang, crossing if shares else task.target_lang)
        model.config.tasks[task_name] = pretrained.in_our_ids(own)
    return model


def inherit(
    parent: Model, tasks: dict[str, Task], dropout: float, copy: bool = False, hints: bool = False
) -> Model:
    """Each task starts as the parent's most similar one, on a copy of that one's decoder."""
    old = parent.config
    closest = {name: _closest(old, name, task) for name, task in tasks.items()}
    declared = (token for task in tasks.values() for token in task.prefix)
    prefixes = list(dict.fromkeys([*old.prefix_tokens, *declared, *(MARKS if hints else ())]))
    added = len(prefixes) - len(old.prefix_tokens)
    first_task: dict[str, str] = {}  # of each decoder
    described = {}
    for name, task in tasks.items():
        leader = first_task.setdefault(task.decoder, name)
        described[name] = _describe(parent, closest[name], task, prefixes)
        require(
            old.network.shared_embedding
            or described[leader].vocabulary == described[name].vocabulary,
            f'the decoder "{task.decoder}" would write two vocabularies; give each task its own '
            "decoder",
        )
    rows = {name: _rows(old, described[leader].vocabulary) for name, leader in first_task.items()}
    config = replace(
        old.network,
        source_size=old.network.source_size + added,
        decoders={name: count + added for name, count in rows.items()},
        dropout=dropout,
        copy=copy or old.network.copy,
    )
    network = Transformer(config)
    with torch.no_grad():
        _copy(parent.network.encoder, network.encoder)
        for decoder, leader in first_task.items():
            if (copier := network.decoder(decoder).head.copier) and not old.network.copy:
                initialize_copier(copier)
            _copy(parent.network.decoder(closest[leader].decoder), network.decoder(decoder))
            if not _same_table(old, closest[leader], described[leader]):
                _copy(parent.network.encoder.embedding, network.decoder(decoder).embedding)
                if copier:
                    copier.tokens.zero_()  # they were ids of the other vocabulary
                    copier.strengths.zero_()
        for name, task_config in described.items():
            table = network.decoder(task_config.decoder).embedding.weight
            # A new prefix token starts as the token whose place it takes.
            for token in task_config.start:
                if token >= len(table) - added:
                    table[token] = table[_start(old, closest[name], task_config)[-1]]
        if hints and MARKS[0] not in old.prefix_tokens:
            # They may never be trained, so each needs a direction of its own from the start.
            table = network.encoder.embedding.weight
            table[-len(MARKS) :].normal_(std=float(table.std()))
    new = ModelConfig(config, old.source_vocabulary, described, prefixes)
    return Model(new, network, {name: parent.vocabularies[name] for name in new.vocabulary_files})


def _closest(parent: ModelConfig, name: str, task: Task) -> TaskConfig:
    def likeness(entry: tuple[str, TaskConfig]) -> tuple[bool, ...]:
        its_name, other = entry
        source = base_language(other.source_lang) == base_language(task.source_lang)
        target = base_language(other.target_lang) == base_language(task.target_lang)
        same_kind = other.kind == task.kind
        summarizes_alike = (other.kind == "mt") == (task.kind == "mt")
        itself = its_name == name and same_kind and source and (target or task.kind == "ms")
        return itself, target, summarizes_alike, same_kind, source

    return max(parent.tasks.items(), key=likeness)[1]


def _rows(parent: ModelConfig, vocabulary: str) -> int:
    sizes = {
        task.vocabulary: parent.network.decoders[task.decoder] for task in parent.tasks.values()
    }
    return sizes.get(vocabulary, parent.network.source_size)


def _same_table(parent: ModelConfig, closest: TaskConfig, task: TaskConfig) -> bool:
    """False for a monolingual task whose parent wrote only another vocabulary."""
    return parent.network.shared_embedding or closest.vocabulary == task.vocabulary


def _start(parent: ModelConfig, closest: TaskConfig, task: TaskConfig) -> list[int]:
    return closest.start if _same_table(parent, closest, task) else [BOS]


def _describe(parent: Model, closest: TaskConfig, task: Task, prefixes: list[str]) -> TaskConfig:
    old = parent.config
    new = replace(
        closest,
        kind=task.kind,
        source_lang=task.source_lang,
        target_lang=task.target_lang,
        decoder=task.decoder,
        vocabulary=old.source_vocabulary if task.kind == "ms" else closest.vocabulary,
    )
    start = _start(old, closest, new)
    if task.prefix:
        first_prefix = _rows(old, new.vocabulary) - len(old.prefix_tokens)
        start = [token for token in start[:-1] if token < first_prefix]
        start += [first_prefix + prefixes.index(token) for token in task.prefix]
    positions = old.network.learned_positions or MAX_LENGTH
    around = len(closest.source_start) + len(closest.source_end)
    # The parent's lengths were for its own data: bart-large-cnn writes at least 54 tokens.
    lengths = SearchOptions(
        min_length=1, max_length=min(task.max_target_length, positions - len(start))
    )
    hint_marks = []
    if MARKS[0] in prefixes and task.changes_language:
        first_row = old.network.source_size - len(old.prefix_tokens)
        hint_marks = [first_row + prefixes.index(mark) for mark in MARKS]
    return replace(
        new,
        hint_marks=hint_marks,
        hints_figures=bool(hint_marks) and task.kind == "mt",
        start=start,
        max_source_length=min(task.max_source_length, positions - around),
        search=task.search.over(lengths.over(closest.search)),
    )


def _copy(old: torch.nn.Module, new: torch.nn.Module) -> None:
    """Every tensor of the old module, by name. Rows that an old table lacks start at zero."""
    targets = new.state_dict()
    for name, source in old.state_dict().items():
        target = targets[name]
        shared = min(len(source), len(target))
        target[:shared], target[shared:] = source[:shared], 0
