"""Every setting of a training run. The defaults are the `base` preset."""

from dataclasses import dataclass, field
from typing import Literal

from ncls_cli.errors import require
from ncls_cli.model.config import Kind
from ncls_cli.search.options import MAX_LENGTH, SearchOptions
from ncls_cli.text.languages import base_language
from ncls_cli.text.vocabulary import Unit

Mode = Literal["tncls", "cls+ms", "cls+mt", "ms", "mt"]


@dataclass(frozen=True)
class Task:
    """What is left empty here, `make_plan` fills in from the run's settings."""

    kind: Kind = "cls"
    data: tuple[str, ...] = ()  # none: the command's own input
    valid: tuple[str, ...] = ()
    source_field: str = ""
    target_field: str = ""  # by default the run's, and for the kind ms its summary_field
    decoder: str = ""  # by default one of its own
    prefix: tuple[str, ...] = ()
    weight: float = 1.0  # of its loss
    source_lang: str = ""  # by default the run's, or else the language of its texts
    target_lang: str = ""
    max_source_length: int = 0
    max_target_length: int = 0
    search: SearchOptions = field(default_factory=SearchOptions)

    def __post_init__(self) -> None:
        require(self.weight > 0, "a task's weight must be above 0")
        for limit in (self.max_source_length, self.max_target_length):
            require(
                0 <= limit <= MAX_LENGTH, f"a task's maximum lengths must be from 1 to {MAX_LENGTH}"
            )

    @property
    def side(self) -> str:
        """Whose vocabulary the task writes in."""
        return "source" if self.kind == "ms" else "target"

    @property
    def changes_language(self) -> bool:
        return base_language(self.source_lang) != base_language(self.target_lang)


@dataclass(frozen=True)
class Phase:
    """A cycle that replaces the main one until this share of the run has passed."""

    until: float
    cycle: list[list[str]]


@dataclass(frozen=True)
class Settings:
    # Tasks: either a mode, or tables of one's own with a cycle of groups. A group is one update.
    mode: Mode | None = None
    share_decoder: bool = False
    source_field: str = "document"
    target_field: str = "target"
    summary_field: str = "summary"
    source_lang: str | None = None
    target_lang: str | None = None
    tasks: dict[str, Task] = field(default_factory=dict)
    cycle: list[list[str]] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)

    # Text. Monolingual summaries use the source's vocabulary.
    source_vocab: str | None = None
    target_vocab: str | None = None
    source_unit: Unit = "subword"
    target_unit: Unit = "subword"
    source_vocab_size: int = 32_000
    target_vocab_size: int = 32_000
    source_lowercase: bool = False
    target_lowercase: bool = False
    joint_vocab: bool = True  # one vocabulary and one embedding, if both sides are described alike
    max_source_length: int = 512
    max_target_length: int = 200
    max_summary_length: int | None = None  # by default max_target_length

    # Network. With `init`, its shape and the vocabularies are those of that model.
    init: str | None = None
    init_embeddings: str | None = None  # an encoder of the XLM-R family, with its tokenizer
    tie_embeddings: bool = False  # with those, one trained table serves the encoder and decoders
    hints: bool = False  # a model from `init` that reads hints goes on doing so
    glossary: list[str] = field(default_factory=list)  # files of terms to hint; they imply `hints`
    copy: bool = False  # a model from `init` that copies goes on doing so, with its own lexicon
    lexicon: list[str] = field(default_factory=list)  # files of translations; they imply `copy`
    width: int = 512
    heads: int = 8
    feed_forward: int = 2048
    encoder_layers: int = 6
    decoder_layers: int = 6
    dropout: float = 0.1
    rotary: bool = True
    initialization: Literal["xavier", "copying"] = "copying"

    # Optimization
    optimizer: Literal["adam", "muon"] = "muon"
    learning_rate: float = 2e-3  # at its peak
    embedding_rate_factor: float = 1.0
    adam_beta1: float = 0.9
    adam_beta2: float = 0.998
    adam_epsilon: float = 1e-9
    muon_momentum: float = 0.95
    weight_decay: float = 0.01
    clip_norm: float = 1.0  # 0 turns clipping off
    label_smoothing: float = 0.1
    softmax_samples: int | None = None  # estimate each softmax from so many random tokens; 0: all
    schedule: Literal["noam", "trapezoid"] = "trapezoid"
    warmup_steps: int = 1000
    cooldown: float = 0.6  # the share of the run in which a trapezoid falls to zero
    batch_tokens: int = 16_384  # on each side, padding included
    accumulate: int = 1
    steps: int | None = 50_000
    steps_per_group: int | None = None  # replaces `steps` when the cycle has several groups
    minutes: float | None = None
    seed: int = 1
    compile: bool = False  # fuse each layer's operations with torch.compile, on a GPU

    # Validation and checkpoints
    valid_every: int = 1000
    valid_metric: Literal["rouge", "loss"] = "rouge"
    valid_size: int = 1000  # records decoded for ROUGE; the loss uses all
    patience: int = 10  # validations without a new best before stopping; 0 never stops
    average: int = 5  # how many of the last checkpoints are averaged
    save_every: int | None = None  # updates; every validation saves too
    log_every: int = 100
    weights_dtype: Literal["float32", "float16", "int8"] = "float32"
    search: SearchOptions = field(default_factory=SearchOptions)  # the model's own defaults

    @property
    def learns_lexicon(self) -> bool:
        return self.copy or bool(self.lexicon)

    @property
    def learns_hints(self) -> bool:
        return self.hints or bool(self.glossary)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, int | float):
                continue
            if name in _FRACTIONS:
                require(0 <= value < 1, f"{name} must be at least 0 and below 1")
            elif name in _MAY_BE_ZERO:
                require(value >= 0, f"{name} must not be negative")
            else:
                require(value > 0, f"{name} must be above 0")
            if name.endswith("_length"):
                require(value <= MAX_LENGTH, f"{name} must be at most {MAX_LENGTH}")
        require(self.seed < 2**63, "seed must be below 2**63")
        require(self.cooldown <= 1, "cooldown must be at most 1")
        ends = [0, *(phase.until for phase in self.phases), 1]
        require(
            ends == sorted(set(ends)),
            'each phase\'s "until" must be between 0 and 1, and greater than the one before',
        )


_FRACTIONS = {"dropout", "label_smoothing", "adam_beta1", "adam_beta2", "muon_momentum"}
_MAY_BE_ZERO = {"weight_decay", "clip_norm", "warmup_steps", "cooldown", "seed", "patience"}
_MAY_BE_ZERO |= {"softmax_samples"}
