"""Seeded samples, and keeping test records out of training data."""

import hashlib
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence

from ncls_cli.jsonl import Record, format_record
from ncls_cli.records import Source, get_text
from ncls_cli.text.words import plain_tokens


class Exclusion:
    """Recognises a text whatever its case, width, spacing and punctuation."""

    def __init__(self, excluded: Source, fields: Sequence[str]) -> None:
        self._fields = fields
        self._keys = {key for keys in excluded.read(self._keys_of) for key in keys}
        self.dropped = 0

    def admits(self, record: Record) -> bool:
        """Whether none of the record's texts is excluded. The others are counted in `dropped`."""
        if self._keys.isdisjoint(self._keys_of(record)):
            return True
        self.dropped += 1
        return False

    def _keys_of(self, record: Record) -> list[bytes]:
        texts = (get_text(record, field) for field in self._fields)
        bare = ("".join(plain_tokens(text)) or text.strip() for text in texts)
        return [
            hashlib.sha1(text.encode("utf-8", "surrogatepass")).digest() for text in bare if text
        ]


def draw(
    records: Iterable[Record], size_for: Callable[[int], int], seed: int
) -> Iterator[tuple[bytes, bool]]:
    """Each record as a line, in order, and whether it is one of `size_for(total)` drawn evenly.

    The total is known only at the end of the input, so the records wait on disk.
    """
    with tempfile.TemporaryFile() as spool:
        left = 0
        for record in records:
            spool.write(format_record(record) + b"\n")
            left += 1
        spool.seek(0)
        wanted, rng = size_for(left), random.Random(seed)
        for line in spool:  # Knuth's selection sampling
            chosen = rng.random() * left < wanted
            left -= 1
            if chosen:
                wanted -= 1
            yield line, chosen
