"""A new model: its vocabularies, its shape and the weights that training starts from."""

import logging
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import torch
from torch import nn

from ncls_cli.errors import require
from ncls_cli.hints.hint import MARKS
from ncls_cli.model.config import ModelConfig, NetworkConfig, TaskConfig
from ncls_cli.model.copying import Copier
from ncls_cli.model.transformer import CrossAttention, Transformer
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.vocabulary import BOS, Tokenizer, Unit, Vocabulary
from ncls_cli.text.vocabulary_builder import build_vocabulary
from ncls_cli.training.corpus import Corpus, Paths, Texts
from ncls_cli.training.settings import Settings, Task

log = logging.getLogger(__name__)

_LEARNED = "vocab.jsonl"
_OPEN_GATE = 0.0
_SHUT_GATE = -2.0  # for a network that is trained already, and should not be upset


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
        columns[files["source"]][task.data, task.source_field] = None
        columns[files[task.side]][task.data, task.target_field] = None
        if settings.learns_hints and task.changes_language:  # the encoder reads translations too
            columns[files["source"]][task.data, task.target_field] = None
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
    hint_marks = []
    if settings.learns_hints:
        first_mark = len(vocabularies[files["source"]]) + len(prefixes)
        hint_marks = list(range(first_mark, first_mark + len(MARKS)))
        prefixes += MARKS
    written: dict[str, str] = {}  # each decoder's vocabulary
    described = {}
    for name, task in tasks.items():
        file = files[task.side]
        require(
            written.setdefault(task.decoder, file) == file,
            f'the decoder "{task.decoder}" would write two vocabularies; use one for both sides',
        )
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
            hint_marks=hint_marks if task.changes_language else [],
            hints_figures=bool(hint_marks) and task.changes_language and task.kind == "mt",
        )
    rows = {file: len(vocabulary) + len(prefixes) for file, vocabulary in vocabularies.items()}
    pretrained = settings.init_embeddings is not None
    is_joint = files["source"] == files["target"]
    network = NetworkConfig(
        width=settings.width,
        heads=settings.heads,
        feed_forward=settings.feed_forward,
        encoder_layers=settings.encoder_layers,
        decoder_layers=settings.decoder_layers,
        rotary=settings.rotary,
        source_size=rows[files["source"]],
        decoders={decoder: rows[file] for decoder, file in written.items()},
        shared_embedding=settings.tie_embeddings if pretrained else is_joint,
        copy=settings.learns_lexicon,
        pretrained_embeddings=pretrained,
        output_bias=pretrained,
        dropout=settings.dropout,
    )
    return ModelConfig(network, files["source"], described, prefixes)


@torch.no_grad()
def initialize(network: Transformer, scheme: str) -> None:
    width = network.config.width
    for name, module in network.named_modules():
        if isinstance(module, nn.Linear):
            # A fused projection is several square ones, and Xavier's bound depends on the shape.
            matrices = module.weight.split(width) if "key_value" in name else [module.weight]
            for matrix in matrices:
                nn.init.xavier_uniform_(matrix)
            module.bias.zero_()
        elif isinstance(module, nn.Embedding):
            nn.init.xavier_uniform_(module.weight)
    if scheme == "copying":
        _start_as_a_copier(network, width)
    for module in network.modules():
        if isinstance(module, Copier):
            initialize_copier(module, gate=_OPEN_GATE)


@torch.no_grad()
def initialize_copier(copier: Copier, gate: float = _SHUT_GATE) -> None:
    """Its attention starts nearly even, and its gates at this logit."""
    for projection in (copier.query, copier.key):
        nn.init.xavier_uniform_(projection.weight, gain=0.5)
        projection.bias.zero_()
    copier.gates.weight.zero_()
    copier.gates.bias.fill_(gate)


def _start_as_a_copier(network: Transformer, width: int) -> None:
    """Silence every sublayer but cross-attention, which passes on what it reads unchanged.

    With a shared embedding, the decoder then favours the source's own tokens from the first
    update. A short run would otherwise spend much of its budget on finding that path.
    """
    for name, module in network.named_modules():
        if isinstance(module, nn.Embedding):
            module.weight.normal_(std=0.5 * width**-0.5)
        elif isinstance(module, nn.Linear) and name.endswith(".out"):
            module.weight.zero_()
    for module in network.modules():
        if isinstance(module, CrossAttention):
            nn.init.orthogonal_(module.out.weight)
            module.key_value.weight[width:] = module.out.weight.T
