"""What the metrics that run an encoder share: which one it is, and how a signature names it."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ncls_cli.backends.names import version_of
from ncls_cli.backends.settings import Runtime
from ncls_cli.metrics.metric import Metric, MetricOptions

if TYPE_CHECKING:
    from ncls_cli.model.pretrained.encoder import Encoder

_REVISION_DIGITS = 8


class EncoderMetric(Metric):
    uses_encoder: ClassVar = True

    def __init__(self, options: MetricOptions | None = None) -> None:
        super().__init__(options)
        (own,) = self.labels
        self.named = self.options.encoders.get(own) or self.options.encoders.get("")
        self._opened: dict[tuple[str, int | None], Encoder] = {}

    def encoder(self, name: str, layer: int | None = None) -> "Encoder":
        from ncls_cli.model.pretrained.encoder import Encoder

        if (name, layer) not in self._opened:
            runtime = self.options.models.runtime if self.options.models else Runtime()
            self._opened[name, layer] = Encoder(name, runtime.device, runtime.precision, layer)
        return self._opened[name, layer]


def model_signature(name: str) -> str:
    """A model of the hub has its commit, and a folder a digest of its files."""
    shown = Path(name).resolve().name if Path(name).is_dir() else name
    return f"{shown}@{version_of(name).rpartition('@')[2][:_REVISION_DIGITS]}"


def encoder_signature(encoder: "Encoder") -> str:
    return f"model:{model_signature(encoder.name)}|precision:{encoder.precision}"
