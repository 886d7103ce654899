"""What the metrics that run an encoder share: which one it is, and how a signature names it."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ncls_cli.backends.models import Models
from ncls_cli.metrics.metric import Metric, MetricOptions
from ncls_cli.model.pretrained.downloads import split_revision

if TYPE_CHECKING:
    from ncls_cli.backends.encoder import Encoder

_REVISION_DIGITS = 8


class EncoderMetric(Metric):
    uses_encoder: ClassVar = True

    def __init__(self, options: MetricOptions | None = None) -> None:
        super().__init__(options)
        (own,) = self.labels
        self.named = self.options.encoders.get(own) or self.options.encoders.get("")
        self.models = self.options.models or Models()  # shared, so an encoder is loaded once

    def encoder_signature(self, encoder: "Encoder") -> str:
        return f"model:{model_signature(encoder.name, self.models)}|precision:{encoder.precision}"


def model_signature(name: str, models: Models) -> str:
    """Name a model with its version: a commit of the hub, or a digest of a folder's files."""
    shown = Path(name).resolve().name if Path(name).is_dir() else split_revision(name)[0]
    return f"{shown}@{models.version(name).rpartition('@')[2][:_REVISION_DIGITS]}"
