"""The fields of records as columns on disk, so that no corpus is parsed twice or held in memory."""

import hashlib
import json
import logging
import sys
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.lines import STDIN
from ncls_cli.records import Skipper, Source, get_text
from ncls_cli.store import Store, file_digest

log = logging.getLogger(__name__)

_DIGESTS = "digests.json"
_SKIPPED = "skipped"  # a count, where there were any
_SPAN_BYTES = 2**20
_REPORT_EVERY = 500_000  # records


@dataclass(frozen=True)
class Texts:
    """One field of every record: the texts end to end, and beside them the offsets between them."""

    path: Path
    digest: str  # of the texts alone, so that moving or compressing a file changes nothing

    @property
    def _offsets(self) -> np.ndarray:
        return np.memmap(self.path.with_suffix(".offsets"), "<i8", "r")

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[str]:
        return (text for span in self.spans() for text in self.read(span))

    def spans(self) -> list[range]:
        """Runs of records, each about a megabyte."""
        offsets = self._offsets
        cuts = offsets.searchsorted(np.arange(_SPAN_BYTES, offsets[-1], _SPAN_BYTES)).tolist()
        return [range(*ends) for ends in pairwise(sorted({0, *cuts, len(self)}))]

    def read(self, rows: Sequence[int]) -> list[str]:
        offsets, places, texts = self._offsets, np.array(rows, dtype=np.int64), []
        with self.path.open("rb") as file:
            for start, end in zip(*offsets[[places, places + 1]].tolist(), strict=True):
                file.seek(start)
                texts.append(file.read(end - start).decode("utf-8", "surrogatepass"))
        return texts

    def spread(self, count: int) -> list[str]:
        """At most this many, evenly spaced, because a file may be sorted."""
        total = len(self)
        count = min(count, total)
        return self.read([index * total // count for index in range(count)])


def read_texts(source: Source, flags: Mapping[str, str], store: Store) -> dict[str, Texts]:
    """`flags` has each field to read, and the flag that picks another."""
    digests = list(map(_raw_digest, source.paths))
    made_from = [digests, list(flags), source.skip_invalid] if all(digests) else None
    entry = store.entry("texts", made_from, partial(_write, source, flags))
    if (entry / _SKIPPED).exists():
        Skipper(True, int((entry / _SKIPPED).read_bytes())).report()
    stored = json.loads((entry / _DIGESTS).read_bytes())
    return {field: Texts(entry / f"{i}.text", stored[i]) for i, field in enumerate(flags)}


def _raw_digest(path: str) -> str | None:
    """Many times quicker than parsing. A pipe has none, because it can be read only once."""
    if path != STDIN:
        return file_digest(Path(path)) if Path(path).is_file() else None
    if not (stream := sys.stdin.buffer).seekable():
        return None
    start, digest = stream.tell(), hashlib.sha256()
    while block := stream.read(_SPAN_BYTES):
        digest.update(block)
    stream.seek(start)
    return digest.hexdigest()


def _write(source: Source, flags: Mapping[str, str], folder: Path) -> None:
    paths = [folder / f"{index}.text" for index in range(len(flags))]
    offsets, count = [array("q", [0]) for _ in flags], 0
    skipper = Skipper(source.skip_invalid)
    rows = source.read(lambda r: [get_text(r, *named) for named in flags.items()], skipper)
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for count, row in enumerate(rows, 1):
            for text, file, ends in zip(row, files, offsets, strict=True):
                ends.append(ends[-1] + file.write(text.encode("utf-8", "surrogatepass")))
            if count % _REPORT_EVERY == 0:
                log.info("%s: read %d records", source.name, count)
    if not count:
        raise NclsError(f"{source.name}: there are no records")
    if skipper.skipped:
        (folder / _SKIPPED).write_text(str(skipper.skipped))
    digests = []
    for path, ends in zip(paths, offsets, strict=True):
        path.with_suffix(".offsets").write_bytes(np.array(ends, "<i8").tobytes())
        digests.append(file_digest(path) + file_digest(path.with_suffix(".offsets")))
    (folder / _DIGESTS).write_text(json.dumps(digests))
