"""What a model folder's config.json describes. Nothing here needs torch."""

from dataclasses import dataclass, field
from typing import Literal

from ncls_cli.errors import require
from ncls_cli.search.options import SearchOptions, SearchRules
from ncls_cli.text.vocabulary import EOS

# Cross-lingual summarization, monolingual summarization, translation: in order of preference.
Kind = Literal["cls", "ms", "mt"]
KINDS: tuple[Kind, ...] = ("cls", "ms", "mt")

CHECKPOINTS = ("best", "averaged", "last")  # kept beside the weights that a folder decodes with
USUAL_SOURCE_TOKENS = 160  # for each input of a usual batch; longer inputs make a smaller one
LEXICON_ENTRIES = 8  # for each source token of a model that copies: itself, then its translations
COPY_SCALE = 24.0  # the most that copying adds to a logit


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
    rotary: bool = False  # self-attention also rotates its queries and keys by position
    copy: bool = False  # each decoder has a lexicon, and favours what it gives for the source
    # They came from an encoder. Unless a decoder shares them, the source's then never change, so
    # that a word which training has not seen keeps its place among its neighbours.
    pretrained_embeddings: bool = False
    # The rest describes pretrained networks. The defaults are the paper's.
    activation: Literal["relu", "gelu", "silu"] = "relu"
    pre_norm: bool = True  # else a norm follows each sublayer, and none closes the stack
    embedding_norm: bool = False
    scale_embedding: bool = True
    learned_positions: int = 0  # how many; with none, positions are sinusoids
    output_bias: bool = False
    fairseq_sinusoids: bool = False  # they count from 2, and the last frequency is the lowest

    def __post_init__(self) -> None:
        require(
            self.heads > 0 and self.width % self.heads == 0 and self.width % 2 == 0,
            "width must be even, and a multiple of heads",
        )
        odd_heads = self.width // self.heads % 2
        require(not (self.rotary and odd_heads), "with rotary, width / heads must be even")


@dataclass(frozen=True)
class TaskConfig:
    """One thing that a model was trained to write."""

    kind: Kind
    source_lang: str
    target_lang: str
    decoder: str
    vocabulary: str  # an entry of the folder
    start: list[int]  # the decoder's first inputs: the task's prefix, or else <bos>
    max_source_length: int
    search: SearchOptions = field(default_factory=SearchOptions)
    rules: SearchRules = field(default_factory=SearchRules)
    source_start: list[int] = field(default_factory=list)  # the encoder's inputs around the text
    source_end: list[int] = field(default_factory=lambda: [EOS])
    hint_marks: list[int] = field(default_factory=list)  # their ids, if the task reads hints
    hints_figures: bool = False  # it was trained with a hint for each plain figure too


@dataclass(frozen=True)
class ModelConfig:
    network: NetworkConfig
    source_vocabulary: str
    tasks: dict[str, TaskConfig]
    # The last rows of each embedding: the tasks' prefixes and the marks of hints. None is written.
    prefix_tokens: list[str] = field(default_factory=list)

    @property
    def vocabulary_files(self) -> set[str]:
        return {self.source_vocabulary, *(task.vocabulary for task in self.tasks.values())}
