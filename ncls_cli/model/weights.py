"""Reading a network's weights, without torch. Each engine builds its own network from them."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from safetensors import SafetensorError, safe_open

from ncls_cli.errors import NclsError

CHECKSUMS = "crc32"  # in a file's metadata. Older files have none, and are taken on trust.
SCALES = ":scales"  # after the name of an int8 matrix


class StoredArray(NamedTuple):
    values: np.ndarray
    scales: np.ndarray | None = None  # (rows, 1), where the values are int8

    def floats(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        if self.scales is None:
            return self.values[rows].astype(np.float32, copy=False)
        return self.values[rows] * self.scales[rows]


class Weights(Protocol):
    """They are read one at a time, so that an engine need never hold them all as floats."""

    def read(self, name: str, *shape: int) -> StoredArray:
        """By its name in `Transformer.weights`. NclsError, if it is missing or of another shape."""

    def check_all_were_read(self) -> None:
        """NclsError, if the file has more than the network has a place for."""


class WeightsFile(Weights):
    """A safetensors file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._file = safe_open(path, "np", backend="pread")
            self._checksums = json.loads((self._file.metadata() or {}).get(CHECKSUMS, "{}"))
            self.names = set(self._file.keys())
        self._read: set[str] = set()

    def read(self, name: str, *shape: int) -> StoredArray:
        values = self.array(name) if name in self.names else None
        if values is None or values.shape != shape:
            raise self._misfit(name)
        if values.dtype == np.int8:
            return StoredArray(values, self.read(name + SCALES, shape[0], 1).floats())
        return StoredArray(values)

    def check_all_were_read(self) -> None:
        if unread := self.names - self._read:
            raise self._misfit(min(unread))

    def array(self, name: str) -> np.ndarray:
        """As it is stored."""
        self._read.add(name)
        with self._explained():
            array = self._file.get_tensor(name)
            if name in self._checksums and checksum(array) != self._checksums[name]:
                raise ValueError(f"the checksum of {name} does not match")
        return array

    def dtype(self, name: str) -> str:
        """As safetensors names it, such as F32."""
        return self._file.get_slice(name).get_dtype()

    def _misfit(self, name: str) -> NclsError:
        return NclsError(f"{self.path} is damaged: the weights do not fit the network at {name}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, SafetensorError, TypeError, ValueError) as error:
            raise NclsError(f"{self.path} is damaged: {error}") from None


def checksum(array: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
