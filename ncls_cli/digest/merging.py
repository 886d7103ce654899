"""Making one record of a story's reprints. They wait on disk, so a folder may be of any size."""

import pickle
from collections.abc import Iterator
from itertools import islice

from ncls_cli.database import Database, DatabaseFormat
from ncls_cli.digest.fingerprint import Fingerprint
from ncls_cli.digest.story_index import (
    COLUMNS,
    TABLES,
    TYPED_COLUMNS,
    add_story,
    as_row,
    find_original,
    from_row,
)
from ncls_cli.jsonl import Record
from ncls_cli.records import Located

_DOCUMENTS = f"documents (id INTEGER PRIMARY KEY, extras INTEGER, {TYPED_COLUMNS}, item BLOB)"
_REPRINTS = "reprints (story INTEGER, id INTEGER, PRIMARY KEY (story, id)) WITHOUT ROWID"
_FORMAT = DatabaseFormat("store", "--merge", b"nclm", 1, (*TABLES, _DOCUMENTS, _REPRINTS))
_EXTRAS = ("title", "date", "url")
_COMPARED_AT_ONCE = 256


class Merger:
    """Add every document, then compare them, and then take the stories."""

    def __init__(self) -> None:
        self._database = Database(None, _FORMAT)
        self.documents = self.reprints = 0

    def add(self, item: Located[Record], fingerprint: Fingerprint) -> None:
        self.documents += 1
        extras = sum(bool(item.value.get(field)) for field in _EXTRAS)
        row = (self.documents, extras, *as_row(fingerprint), pickle.dumps(item))
        with self._database.transaction() as connection:
            connection.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def compare(self) -> Iterator[int]:
        """Find the reprints, and yield now and then how many documents are done.

        The fullest go first, and each reprint is matched with the very document that stands for
        it. So no chain of small changes can join two different stories.
        """
        with self._database.transaction() as connection:
            order = connection.execute("SELECT id FROM documents ORDER BY -size, -extras, id")
            done = 0
            while numbers := list(islice(order, _COMPARED_AT_ONCE)):
                for (number,) in numbers:
                    query = f"SELECT {COLUMNS} FROM documents WHERE id = ?"
                    fingerprint = from_row(*connection.execute(query, [number]).fetchone())
                    if (story := find_original(connection, fingerprint)) is None:
                        add_story(connection, fingerprint, number)
                    else:
                        self.reprints += 1
                    connection.execute(
                        "INSERT INTO reprints VALUES (?, ?)", [story or number, number]
                    )
                done += len(numbers)
                yield done

    def stories(self) -> Iterator[tuple[Located[Record], list[Fingerprint]]]:
        """Each story's fullest record, in the input's order. Its own fingerprint comes first."""
        query = (
            f"SELECT item, {COLUMNS} FROM reprints JOIN documents USING (id) WHERE story = ? "
            "ORDER BY id != story, id"
        )
        for number in range(1, self.documents + 1):
            names, fingerprints, fullest = [], [], None
            with self._database.transaction(writes=False) as connection:
                for stored, *row in connection.execute(query, [number]):
                    item = pickle.loads(stored)
                    if fullest is None:
                        fullest = item
                    else:
                        names.append(item.value.get("id", item.place))
                    names += _merged_before(item.value)
                    fingerprints.append(from_row(*row))
            if fullest is not None:
                yield Located(fullest.value | {"duplicates": names}, fullest.place), fingerprints

    def close(self) -> None:
        self._database.close()


def _merged_before(record: Record) -> list[object]:
    earlier = record.get("duplicates")
    if earlier is None:
        return []
    return earlier if isinstance(earlier, list) else [earlier]
