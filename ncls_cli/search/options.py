"""The one set of search options. A model stores its own, and flags override them."""

from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from ncls_cli.errors import require
from ncls_cli.text.vocabulary import BOS, PAD, UNK

MAX_BEAM = 5000
MAX_LENGTH = 4096


@dataclass(frozen=True)
class SearchOptions:
    """None means "not chosen here": the next layer of defaults decides.

    Lengths are in model tokens, and count neither the prefix nor the end token.
    """

    beam: int | None = None
    min_length: int | None = None
    max_length: int | None = None
    length_penalty: float | None = None  # GNMT's alpha: above 0 favours longer outputs
    no_repeat_ngram: int | None = None  # 0 allows any repetition

    def __post_init__(self) -> None:
        for name, low, high in (
            ("beam", 1, MAX_BEAM),
            ("min_length", 0, MAX_LENGTH),
            ("max_length", 1, MAX_LENGTH),
            ("length_penalty", -10, 10),
            ("no_repeat_ngram", 0, MAX_LENGTH),
        ):
            value = getattr(self, name)
            require(value is None or low <= value <= high, f"{name} must be from {low} to {high}")
        if self.min_length and self.max_length:
            require(self.min_length <= self.max_length, "min_length is over max_length")

    def over(self, defaults: "SearchOptions") -> "SearchOptions":
        """These options, with the gaps filled. A length chosen here moves the other one aside."""
        chosen = {name: value for name, value in asdict(self).items() if value is not None}
        if self.max_length and self.min_length is None and defaults.min_length:
            chosen["min_length"] = min(defaults.min_length, self.max_length)
        if self.min_length and self.max_length is None and defaults.max_length:
            chosen["max_length"] = max(defaults.max_length, self.min_length)
        return replace(defaults, **chosen)


@dataclass(frozen=True)
class SearchRules:
    """The parts of a search that belong to a model, and that no flag changes."""

    banned: list[int] = field(default_factory=lambda: [PAD, UNK, BOS])
    # gnmt divides by ((5 + length) / 6) ** alpha. transformers divides by length ** alpha, counts
    # forced tokens in the length, and gives the end token that the limit forces for free.
    convention: Literal["gnmt", "transformers"] = "gnmt"
    early_stopping: bool = False  # stop as soon as a beam's worth of hypotheses have ended
    renormalize: bool = False  # share out the probability of forbidden tokens


DEFAULT_SEARCH = SearchOptions(
    beam=4, min_length=1, max_length=256, length_penalty=0.6, no_repeat_ngram=0
)
