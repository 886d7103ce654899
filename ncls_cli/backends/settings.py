"""What a model is asked to do, and how it is run or reached."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ncls_cli.errors import require
from ncls_cli.model.config import CHECKPOINTS
from ncls_cli.text.direction import Direction
from ncls_cli.text.glossary import Glossary, Terms

PRECISIONS = ("auto", "fp32", "bf16", "int8")


class Objection(NamedTuple):
    """What was wrong with an LLM's reply."""

    text: str
    reply: str
    faults: tuple[str, ...]


@dataclass(frozen=True)
class Job:
    """It comes with every call, so one loaded model serves any number of them."""

    task: str | None = None
    direction: Direction = field(default_factory=Direction)
    prompt: str | None = None
    by_segment: bool = False  # a text is translated a sentence at a time, and not read whole
    keep_layout: bool = False  # and all that stands between its sentences is kept
    glossary: Glossary | None = None
    length: str = ""  # of a summary, in words that an LLM understands, such as "3 sentences"
    in_parts: bool = True  # a service may be sent a long text a part at a time
    keeps_facts: bool = False  # an output that gets a number or a term wrong is made again
    objections: Mapping[str, Objection] = field(default_factory=dict, compare=False)

    @property
    def translates(self) -> bool:
        return self.task == "mt"

    def terms(self, source: str | None, target: str) -> Terms:
        """The glossary's, between these languages."""
        return self.glossary.terms(source, target) if self.glossary else Terms([])

    def with_objections(self, objections: Iterable[Objection]) -> "Job":
        """For asking an LLM a second time."""
        return replace(self, objections={"".join(each.text.split()): each for each in objections})

    def objection_to(self, text: str) -> Objection | None:
        """A service may be sent the text with other spaces."""
        return self.objections.get("".join(text.split())) if self.objections else None


@dataclass(frozen=True)
class Runtime:
    """For a model on this machine."""

    device: str = "auto"
    precision: str = "auto"
    batch_size: int | None = None
    checkpoint: str | None = None

    def __post_init__(self) -> None:
        require(self.precision in PRECISIONS, f"precision must be one of {PRECISIONS}")
        require(self.batch_size is None or self.batch_size > 0, "batch_size must be above 0")
        require(self.checkpoint in (None, *CHECKPOINTS), f"checkpoint must be one of {CHECKPOINTS}")


@dataclass(frozen=True)
class Connection:
    """For a service."""

    base_url: str | None = None
    jobs: int = 4
    retries: int = 7  # enough back-off to outlast a quota by the minute
    timeout: float | None = None
    request: Mapping[str, object] = field(default_factory=dict)  # more fields for each one's body
    persists: bool = False  # go on even if no reply is ever usable, as --skip-invalid asks
    context: int | None = None  # an LLM is sent a text of more tokens than this in parts
    api_key: str | None = field(default=None, repr=False)  # in place of the environment's

    def __post_init__(self) -> None:
        require(self.jobs > 0 and self.retries >= 0, "jobs must be above 0, and retries at least 0")
        require(self.timeout is None or self.timeout > 0, "timeout must be above 0")
        require(self.context is None or self.context > 0, "context must be above 0")
