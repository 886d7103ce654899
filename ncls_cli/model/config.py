"""What a model folder's config.json describes. Nothing here needs torch."""

from dataclasses import dataclass, field
from typing import Literal

from ncls_cli.schema import require
from ncls_cli.search.options import SearchOptions

# Cross-lingual summarization, monolingual summarization, translation: in order of preference.
Kind = Literal["cls", "ms", "mt"]
KINDS: tuple[Kind, ...] = ("cls", "ms", "mt")

CHECKPOINTS = ("best", "averaged", "last")  # kept beside the weights that a folder decodes with


@dataclass(frozen=True)
class NetworkConfig:
    width: int
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    source_size: int  # rows of the source embedding
    decoders: dict[str, int]  # each decoder's name, and the rows of its embedding
    shared_embedding: bool = False  # one table serves the encoder and every decoder
    dropout: float = 0.0

    def __post_init__(self) -> None:
        require(
            self.heads > 0 and self.width % self.heads == 0 and self.width % 2 == 0,
            "width must be even, and a multiple of heads",
        )


@dataclass(frozen=True)
class TaskConfig:
    """One thing that a model was trained to write."""

    kind: Kind
    source_lang: str
    target_lang: str
    decoder: str
    vocabulary: str  # a file in the folder
    start: list[int]  # the decoder's first inputs: the task's prefix, or else <bos>
    max_source_length: int
    search: SearchOptions = field(default_factory=SearchOptions)


@dataclass(frozen=True)
class ModelConfig:
    network: NetworkConfig
    source_vocabulary: str
    tasks: dict[str, TaskConfig]
    prefix_tokens: list[str] = field(default_factory=list)  # embedded after the vocabulary

    @property
    def vocabulary_files(self) -> set[str]:
        return {self.source_vocabulary, *(task.vocabulary for task in self.tasks.values())}

    @property
    def default_kind(self) -> Kind:
        return min((task.kind for task in self.tasks.values()), key=KINDS.index)
