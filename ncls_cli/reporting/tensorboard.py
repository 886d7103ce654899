"""A run's curves and sample outputs, for TensorBoard."""

import textwrap
from pathlib import Path

from ncls_cli.errors import NclsError
from ncls_cli.jsonl import Record
from ncls_cli.text.vocabulary import without_surrogates

_NOT_CURVES = {"step", "seconds", "best", "updates"}
_SHOWN_CHARACTERS = 2000


class Board:
    """Writes the progress records and samples of a run as TensorBoard's event files."""

    def __init__(self, folder: Path) -> None:
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError:
            raise NclsError("--tensorboard needs a package: pip install tensorboard") from None
        self._open = lambda step: SummaryWriter(str(folder), purge_step=step + 1)

    def start(self, step: int) -> None:
        """Hide whatever a killed run wrote after the step that this one goes on from."""
        self._writer = self._open(step)

    def record(self, record: Record) -> None:
        if (event := record["event"]) not in ("train", "valid"):
            return
        groups = {event: record, **{f"{event}/{n}": each for n, each in record["tasks"].items()}}
        for group, figures in groups.items():
            for key, value in figures.items():
                if isinstance(value, int | float) and key not in _NOT_CURVES:
                    self._writer.add_scalar(f"{group}/{key}", value, record["step"])

    def sampled(self, step: int, samples: dict[str, list[tuple[str, str, str]]]) -> None:
        for task, rows in samples.items():
            parts = [
                f"**{label}**\n\n{_literal(text)}"
                for row in rows
                for label, text in zip(("source", "reference", "output"), row, strict=True)
            ]
            self._writer.add_text(f"samples/{task}", "\n\n".join(parts), step)

    def close(self) -> None:
        self._writer.close()


def _literal(text: str) -> str:
    """TensorBoard reads Markdown, in which only an indented block is sure to stay text."""
    words = " ".join(without_surrogates(text[:_SHOWN_CHARACTERS]).split())
    return textwrap.indent(textwrap.fill(words, 100), "    ")
