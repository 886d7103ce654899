"""The lists that come in the package. recipes/hints builds them."""

import lzma
from pathlib import Path

FOLDER = Path(__file__).parent / "data"


def table_path(name: str) -> Path:
    return FOLDER / f"{name}.tsv.xz"


def read_lines(name: str) -> list[str]:
    """Each is a key, a tab and a value. They are sorted."""
    return lzma.decompress(table_path(name).read_bytes()).decode().splitlines()


def read_table(name: str) -> dict[str, str]:
    return dict(line.split("\t") for line in read_lines(name))
