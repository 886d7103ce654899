"""What a user wants of a model or a service, and how it is to be run."""

from dataclasses import dataclass

from ncls_cli.errors import require
from ncls_cli.text.languages import base_language

PRECISIONS = ("auto", "fp32", "bf16", "int8")


@dataclass(frozen=True)
class Request:
    task: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    script: str | None = None  # of the source, where the caller has seen more than each text
    prompt: str | None = None
    # Local models
    checkpoint: str | None = None
    device: str = "auto"
    precision: str = "auto"
    batch_size: int | None = None
    # Services
    base_url: str | None = None
    jobs: int = 4
    retries: int = 7  # enough back-off to outlast a quota by the minute
    timeout: float | None = None
    skip_invalid: bool = False  # leave out a text whose reply is unusable, and go on

    def __post_init__(self) -> None:
        require(self.precision in PRECISIONS, f"precision must be one of {PRECISIONS}")

    def direction(self, script: str | None = None) -> tuple[str | None, str]:
        """The languages of a translation: English and Chinese, unless the user said otherwise.

        The source is None for spaced text that is to become English: its script says no more.
        """
        source = self.source_lang or script or self.script or "en"
        target = self.target_lang or ("zh" if base_language(source) == "en" else "en")
        unknown = not self.source_lang and source == base_language(target) == "en"
        return None if unknown else source, target
