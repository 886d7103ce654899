"""The lists that come in the package. recipes/hints builds them."""

import lzma
from pathlib import Path

FOLDER = Path(__file__).parent / "data"


def table_path(name: str) -> Path:
    return FOLDER / f"{name}.tsv.xz"


def read_table(name: str) -> dict[str, str]:
    """Each line is a key, a tab and a value."""
    lines = lzma.decompress(table_path(name).read_bytes()).decode().splitlines()
    return dict(line.split("\t") for line in lines)
