"""From settings and texts to vocabularies, an untrained model and tokenised data."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from ncls_cli.errors import require
from ncls_cli.model.config import ModelConfig, NetworkConfig, TaskConfig
from ncls_cli.model.search_options import MAX_LENGTH, SearchOptions
from ncls_cli.model.storage import Model
from ncls_cli.records import Source
from ncls_cli.text.vocabulary import BOS, Tokenizer, Unit, Vocabulary
from ncls_cli.text.vocabulary_builder import build_vocabulary
from ncls_cli.training.corpus import Corpus, Paths
from ncls_cli.training.dataset import Dataset, tokenise
from ncls_cli.training.plan import Task
from ncls_cli.training.sequences import Column
from ncls_cli.training.settings import Settings
from ncls_cli.training.texts import Texts

log = logging.getLogger(__name__)

_LEARNED = "vocab.jsonl"


@dataclass(frozen=True)
class _VocabularyRecipe:
    path: str | None
    unit: Unit
    size: int
    lowercase: bool


def _recipes(settings: Settings) -> dict[str, _VocabularyRecipe]:
    keys = ("vocab", "unit", "vocab_size", "lowercase")
    return {
        side: _VocabularyRecipe(*(getattr(settings, f"{side}_{key}") for key in keys))
        for side in ("source", "target")
    }


def vocabulary_files(settings: Settings) -> dict[str, str]:
    """For each side, the name of its vocabulary in the model folder."""
    recipes = _recipes(settings)
    joint = settings.joint_vocab and recipes["source"] == recipes["target"]
    joint = joint or settings.init_embeddings is not None
    return {side: "vocab.jsonl" if joint else f"vocab.{side}.jsonl" for side in recipes}


def make_vocabularies(
    settings: Settings, tasks: dict[str, Task], corpus: Corpus
) -> dict[str, Tokenizer]:
    """Load the vocabularies that are given, and learn the others from the training texts."""
    files = vocabulary_files(settings)
    columns: dict[str, dict[tuple[Paths, str], None]] = defaultdict(dict)
    for task in tasks.values():
        columns[files["source"]][task.data, task.source] = None
        columns[files[task.side]][task.data, task.target] = None
    recipes = {files[side]: recipe for side, recipe in _recipes(settings).items()}
    vocabularies: dict[str, Tokenizer] = {}
    for name, wanted in columns.items():
        recipe = recipes[name]
        if recipe.path:
            vocabularies[name] = Vocabulary.load(recipe.path)
            continue
        texts = [corpus.texts[paths][field] for paths, field in wanted]
        made_from = [asdict(recipe), [each.digest for each in texts]]
        entry = corpus.store.entry("vocabulary", made_from, partial(_learn, name, recipe, texts))
        vocabularies[name] = Vocabulary.load(str(entry / _LEARNED))
    return vocabularies


def _learn(name: str, recipe: _VocabularyRecipe, columns: list[Texts], folder: Path) -> None:
    built, coverage = build_vocabulary(chain(*columns), recipe.unit, recipe.size, recipe.lowercase)
    log.info("%s: %d %s tokens cover %.2f%%", name, len(built), recipe.unit, 100 * coverage)
    (folder / _LEARNED).write_bytes(built.files(_LEARNED)[_LEARNED])


def describe_model(
    settings: Settings, tasks: dict[str, Task], vocabularies: dict[str, Tokenizer]
) -> ModelConfig:
    files = vocabulary_files(settings)
    prefixes = list(dict.fromkeys(token for task in tasks.values() for token in task.prefix))
    written: dict[str, str] = {}  # each decoder's vocabulary
    described = {}
    for name, task in tasks.items():
        file = files[task.side]
        require(
            written.setdefault(task.decoder, file) == file,
            f'the decoder "{task.decoder}" would write two vocabularies; use one for both sides',
        )
        assert task.source_lang and task.target_lang
        start = [len(vocabularies[file]) + prefixes.index(token) for token in task.prefix]
        described[name] = TaskConfig(
            kind=task.kind,
            source_lang=task.source_lang,
            target_lang=task.target_lang,
            decoder=task.decoder,
            vocabulary=file,
            start=start or [BOS],
            max_source_length=task.max_source_length,
            search=task.search.over(SearchOptions(max_length=task.max_target_length)),
        )
    rows = {file: len(vocabulary) + len(prefixes) for file, vocabulary in vocabularies.items()}
    pretrained = settings.init_embeddings is not None
    network = NetworkConfig(
        width=settings.width,
        heads=settings.heads,
        feed_forward=settings.feed_forward,
        encoder_layers=settings.encoder_layers,
        decoder_layers=settings.decoder_layers,
        rotary=settings.rotary,
        source_size=rows[files["source"]],
        decoders={decoder: rows[file] for decoder, file in written.items()},
        shared_embedding=files["source"] == files["target"] and not pretrained,
        copy=settings.learns_lexicon,
        pretrained_embeddings=pretrained,
        output_bias=pretrained,
        dropout=settings.dropout,
    )
    return ModelConfig(network, files["source"], described, prefixes)


def make_datasets(
    model: Model, tasks: dict[str, Task], corpus: Corpus, valid: bool = False
) -> Iterator[Dataset]:
    """Tasks that read the same source share a dataset, and so its batches and encoder passes."""
    sharing: dict[tuple[Paths, str, int, bool, str], list[str]] = defaultdict(list)
    for name, task in tasks.items():
        own = model.config.tasks[name]
        frame = str((own.source_start, own.source_end))
        if paths := task.valid if valid else task.data:
            sharing[paths, task.source, own.max_source_length, task.kind == "mt", frame].append(
                name
            )
    config = model.config
    positions = config.network.learned_positions or 2 * MAX_LENGTH

    def column(paths: Paths, field: str, vocabulary: str, limit: int) -> Column:
        texts = corpus.texts[paths][field]
        return Column(field, texts, vocabulary, model.vocabularies[vocabulary], limit)

    for (paths, field, limit, parallel, _), names in sharing.items():
        targets = {}
        for name in names:
            task, own = tasks[name], config.tasks[name]
            room = min(task.max_target_length, positions - len(own.start))
            targets[name] = column(paths, task.target, own.vocabulary, room)
        source = column(paths, field, config.source_vocabulary, limit)
        yield tokenise(Source(paths).name, source, targets, parallel, corpus.store)
