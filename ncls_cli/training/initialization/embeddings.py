"""Starting from the tokenizer and the embeddings of a multilingual encoder."""

import json
import logging
import unicodedata
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from ncls_cli.backends.names import locate
from ncls_cli.errors import NclsError
from ncls_cli.model.pretrained.hub import find_file
from ncls_cli.model.storage import Model
from ncls_cli.model.transformer import Transformer
from ncls_cli.store import file_digest
from ncls_cli.text.vocabulary import Tokenizer, Vocabulary
from ncls_cli.text.vocabulary_pruning import Piece, prune_vocabulary
from ncls_cli.training.corpus import Corpus, Texts
from ncls_cli.training.dataset import Dataset
from ncls_cli.training.initialization.scratch import vocabulary_files
from ncls_cli.training.settings import Settings, Task

log = logging.getLogger(__name__)

_VOCABULARY, _VECTORS = "vocab.jsonl", "vectors.safetensors"
_SAMPLE_BYTES = 60_000_000  # of all the texts together, to choose tokens by


def borrow_embeddings(
    settings: Settings, tasks: dict[str, Task], corpus: Corpus
) -> tuple[dict[str, Tokenizer], Tensor]:
    """The run's one vocabulary by its file name, and a (tokens, width) table of unit vectors."""
    assert settings.init_embeddings is not None
    name = locate(settings.init_embeddings)
    files = [find_file(name, file) for file in ("tokenizer.json", "model.safetensors")]
    columns = (
        corpus.texts[t.data][f] for t in tasks.values() for f in (t.source_field, t.target_field)
    )
    texts = {column.digest: column for column in columns}
    size, width = settings.source_vocab_size, settings.width
    made_from = [list(map(file_digest, files)), sorted(texts), size, width]
    make = partial(_write, name, files, [texts[digest] for digest in sorted(texts)], size, width)
    entry = corpus.store.entry("embeddings", made_from, make)
    vocabulary = Vocabulary.load(str(entry / _VOCABULARY))
    vectors = load_file(entry / _VECTORS)["vectors"]
    return {vocabulary_files(settings)["source"]: vocabulary}, vectors


@torch.no_grad()
def adopt_embeddings(network: Transformer, vectors: Tensor) -> None:
    """The rows that follow, of the prefix tokens, keep their random directions."""
    for module in network.modules():
        if isinstance(module, nn.Embedding):
            module.weight.copy_(F.normalize(module.weight))
            module.weight[: len(vectors)] = vectors


def set_output_priors(model: Model, datasets: Sequence[Dataset]) -> None:
    """Start each decoder from how often it writes each token, which unit vectors do not tell."""
    for decoder, size in model.config.network.decoders.items():
        counts = np.ones(size)
        for dataset, name in ((each, name) for each in datasets for name in each.targets):
            if model.config.tasks[name].decoder == decoder:
                counts += dataset.label_counts(name, size)
        bias = model.network.decoder(decoder).output_bias
        assert bias is not None
        bias.copy_(torch.from_numpy(np.log(counts / counts.mean())))


def _write(
    name: str, files: list[Path], columns: list[Texts], size: int, width: int, folder: Path
) -> None:
    pieces, table = _read_encoder(name, *files)
    share = min(1, _SAMPLE_BYTES / max(1, sum(each.path.stat().st_size for each in columns)))
    sample = (text for each in columns for text in each.spread(1 + int(share * len(each))))
    vocabulary = prune_vocabulary(pieces, sample, size)
    rows = {text: row for row, (text, _) in enumerate(pieces)}
    found = [rows.get(t, rows.get(unicodedata.normalize("NFKC", t))) for t in vocabulary.tokens]
    known = [index for index, row in enumerate(found) if row is not None]
    vectors = torch.randn(len(vocabulary), width, generator=torch.Generator().manual_seed(0))
    vectors[known] = _project(table[[row for row in found if row is not None]].float(), width)
    log.info("%d of %d tokens have embeddings from %s", len(known), len(vocabulary), name)
    (folder / _VOCABULARY).write_bytes(vocabulary.files(_VOCABULARY)[_VOCABULARY])
    save_file({"vectors": F.normalize(vectors)}, folder / _VECTORS)


def _read_encoder(name: str, tokenizer: Path, weights: Path) -> tuple[list[Piece], Tensor]:
    """Its pieces in the order of the table's rows. A special token's piece is left empty."""
    try:
        described = json.loads(tokenizer.read_bytes())
        if not isinstance(described["model"]["vocab"], list):
            raise ValueError("its tokenizer is not a SentencePiece unigram model")
        special = {token["content"] for token in described["added_tokens"]}
        pieces = [("" if t in special else t, score) for t, score in described["model"]["vocab"]]
        with safe_open(weights, "pt") as file:
            names = [key for key in file.keys() if key.endswith("word_embeddings.weight")]  # noqa: SIM118
            if not names or len(table := file.get_tensor(names[0])) < len(pieces):
                raise ValueError("it has no word embeddings for its tokens")
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise NclsError(
            f"--init-embeddings needs an encoder of the XLM-R family, and {name} is not one: "
            f"{error}"
        ) from None
    return pieces, table


def _project(vectors: Tensor, width: int) -> Tensor:
    """The first principal components, turned so that every dimension gets a like share of them."""
    centred = vectors - vectors.mean(dim=0)
    components = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -width:]
    turn = torch.empty(components.size(1), width)
    nn.init.orthogonal_(turn, generator=torch.Generator().manual_seed(0))
    return centred @ components @ turn
