"""Filling each decoder's lexicon for --copy, by word alignment over the model's own tokens."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from ncls_cli.errors import NclsError
from ncls_cli.hints.hint import without_hints
from ncls_cli.model.config import LEXICON_ENTRIES
from ncls_cli.model.copying import Copier
from ncls_cli.model.storage import Model
from ncls_cli.store import Store
from ncls_cli.text.glossary import Glossary
from ncls_cli.text.languages import base_language
from ncls_cli.text.lexicon import Ids, align
from ncls_cli.text.vocabulary import EOS, Tokenizer
from ncls_cli.training.dataset import Dataset, Sequences, tokenizer_digests

log = logging.getLogger(__name__)

Columns = Sequence[tuple[Sequences, Sequences]]  # for each task, its sources and its targets

_ENTRIES_FILE = "entries.npz"
_TOKEN_PAIRS = 120_000_000  # that the alignment of one decoder's data looks at, in about a minute
_LONGEST_TERM = 64  # tokens
# Two tokens that met only in one pair would give that pair's answer away, and the decoder would
# learn to trust the lexicon more than it deserves on new text.
_FEWEST_MEETINGS = 3
_LEAST_PROBABILITY = 0.01


def learn_lexicons(
    model: Model, datasets: Sequence[Dataset], glossaries: Sequence[Glossary], store: Store
) -> None:
    """What a lexicon inherited stays, where nothing stronger takes its place."""
    config = model.config
    source = model.vocabularies[config.source_vocabulary]
    crossing = {
        name: task
        for name, task in config.tasks.items()
        if task.kind == "mt" or base_language(task.source_lang) != base_language(task.target_lang)
    }
    _check_languages(glossaries, {(t.source_lang, t.target_lang) for t in crossing.values()})
    for decoder, vocabulary in {t.decoder: t.vocabulary for t in config.tasks.values()}.items():
        copier, target = model.network.decoder(decoder).head.copier, model.vocabularies[vocabulary]
        assert copier
        same_ids = config.network.shared_embedding or vocabulary == config.source_vocabulary
        _add_copies(copier, source, None if same_ids else target)
        tasks = {name: task for name, task in crossing.items() if task.decoder == decoder}
        # Translations align far better than a document does with its summary.
        translated = {(t.source_lang, t.target_lang) for t in tasks.values() if t.kind == "mt"}
        directions = {(t.source_lang, t.target_lang) for t in tasks.values()}
        columns = [
            (dataset.source, dataset.targets[name])
            for dataset in datasets
            for name, task in tasks.items()
            if name in dataset.targets
            and (task.kind == "mt" or (task.source_lang, task.target_lang) not in translated)
        ]
        terms = [pair for g in glossaries for each in sorted(directions) for pair in g.pairs(*each)]
        marks = max((task.hint_marks for task in tasks.values()), default=[])
        if columns or terms:
            made_from = [
                [side.digest() for sides in columns for side in sides],
                hashlib.sha256(json.dumps(terms).encode()).hexdigest(),
                tokenizer_digests(source, config.source_vocabulary),
                tokenizer_digests(target, vocabulary),
            ]
            entry = store.entry(
                "lexicon", made_from, partial(_learn, terms, source, target, columns, marks)
            )
            with np.load(entry / _ENTRIES_FILE) as found:
                _add_translations(copier, **found)


def _check_languages(glossaries: Sequence[Glossary], directions: set[tuple[str, str]]) -> None:
    for glossary in glossaries:
        if not directions:
            log.warning("%s is not used, because no task changes language", glossary.name)
        elif not any(glossary.pairs(*direction) for direction in directions):
            source, target = min(directions)
            raise NclsError(
                f'{glossary.name} has no entry with both "{source}" and "{target}"; '
                "its keys, or its header, must be language codes"
            )


def _add_copies(copier: Copier, source: Tokenizer, target: Tokenizer | None) -> None:
    """In another vocabulary, a token's copy is the first of the tokens that spell it there."""
    ids = range(EOS + 1, len(source))
    copies = [next(iter(target.encode(source.decode([i]))), 0) for i in ids] if target else ids
    tokens = torch.tensor(copies)
    copier.tokens[ids.start : ids.stop, 0] = tokens
    copier.strengths[ids.start : ids.stop, 0] = tokens > EOS


def _sampled_pairs(columns: Columns, hint_marks: list[int]) -> Iterator[Ids]:
    """An even sample of every task's pairs, with each token of a text once."""
    cells = sum(int(((s.lengths + 1.0) * (t.lengths + 1)).sum()) for s, t in columns)
    rng = np.random.default_rng(0)
    for sides in columns:
        for row in np.flatnonzero(rng.random(len(sides[0].lengths)) < _TOKEN_PAIRS / cells):
            source, target = (side.row(int(row)) for side in sides)
            if hint_marks:
                source = list(without_hints(source, hint_marks))
            yield [0, *dict.fromkeys(source)], [0, *dict.fromkeys(target)]


def _learn(
    texts: list[tuple[str, str]],
    source: Tokenizer,
    target: Tokenizer,
    columns: Columns,
    hint_marks: list[int],
    folder: Path,
) -> None:
    log.info("learning a lexicon for --copy")
    terms = [
        ([0, *source.encode(term, _LONGEST_TERM)], [0, *target.encode(other, _LONGEST_TERM)])
        for term, other in texts
    ]
    found = align(chain(terms, _sampled_pairs(columns, hint_marks)))
    sources, targets = found.keys >> 32, found.keys & 0xFFFFFFFF
    listed = np.array([x << 32 | y for xs, ys in terms for x in xs for y in ys])
    trusted = found.meetings >= _FEWEST_MEETINGS
    trusted[np.searchsorted(found.keys, listed)] = True
    # The other direction holds back words like "the", which stand beside everything.
    forward, backward = found.probabilities
    weights = forward * np.sqrt(backward) * ((sources > EOS) & (targets > EOS))
    probabilities = weights / np.bincount(sources, weights).clip(1e-30)[sources]
    kept = trusted & (probabilities >= _LEAST_PROBABILITY)
    strengths = np.sqrt(probabilities[kept])
    np.savez(
        folder / _ENTRIES_FILE, sources=sources[kept], targets=targets[kept], strengths=strengths
    )


def _add_translations(
    copier: Copier, sources: np.ndarray, targets: np.ndarray, strengths: np.ndarray
) -> None:
    """Each source token keeps its strongest, each of them once."""
    old_tokens, old_strengths = copier.tokens[:, 1:].numpy(), copier.strengths[:, 1:].numpy()
    inherited = old_strengths > 0
    sources = np.concatenate([sources, inherited.nonzero()[0]])
    targets = np.concatenate([targets, old_tokens[inherited]])
    strengths = np.concatenate([strengths, old_strengths[inherited]])
    order = np.lexsort((-strengths, sources))
    order = order[np.sort(np.unique((sources << 32 | targets)[order], return_index=True)[1])]
    ranks = np.arange(len(order)) - np.searchsorted(sources[order], sources[order])
    order, ranks = order[ranks < LEXICON_ENTRIES - 1], ranks[ranks < LEXICON_ENTRIES - 1]
    old_tokens[sources[order], ranks] = targets[order]
    old_strengths[sources[order], ranks] = strengths[order]
