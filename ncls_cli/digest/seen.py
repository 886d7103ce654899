"""The documents that earlier runs have delivered. docs/formats.md describes the file."""

from collections.abc import Sequence
from pathlib import Path

from ncls_cli.database import Database, DatabaseFormat
from ncls_cli.digest.fingerprint import Fingerprint
from ncls_cli.digest.story_index import (
    COLUMNS,
    TABLES,
    TYPED_COLUMNS,
    add_story,
    as_row,
    find_original,
    find_text,
    from_row,
)

FORMAT_VERSION = 1

_FORMAT = DatabaseFormat("seen file", "--seen", b"ncsn", FORMAT_VERSION, TABLES)
_PENDING_TABLES = (
    f"pending (story BLOB, {TYPED_COLUMNS})",
    "withdrawn (story BLOB PRIMARY KEY) WITHOUT ROWID",
)
_PENDING = DatabaseFormat("store", "--seen", b"ncsp", 1, _PENDING_TABLES)


class SeenFile:
    """A run's documents wait in a temporary file, and enter this one together when it ends.

    A run that is killed is usually repeated over its own output. So even the stories that it has
    already written must come again.
    """

    def __init__(self, path: Path) -> None:
        self._delivered = Database(path, _FORMAT)
        with self._delivered.transaction() as connection:
            # A file that cannot be written is better found now than after all the work.
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self._pending = Database(None, _PENDING)

    def has_text(self, document: Fingerprint) -> bool:
        with self._delivered.transaction(writes=False) as connection:
            return find_text(connection, document.text) is not None

    def has_story(self, document: Fingerprint) -> bool:
        """Whether this is a reprint of a delivered document."""
        with self._delivered.transaction(writes=False) as connection:
            return find_original(connection, document) is not None

    def expect(self, story: Sequence[Fingerprint]) -> None:
        """Note a document that is about to be summarized, followed by its reprints."""
        rows = [(story[0].text, *as_row(document)) for document in story]
        with self._pending.transaction() as connection:
            connection.executemany("INSERT INTO pending VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def withdraw(self, text: bytes) -> None:
        """The document with this hash has failed, so neither it nor its reprints are delivered."""
        with self._pending.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO withdrawn VALUES (?)", [text])

    def mark_delivered(self) -> None:
        """Store what was expected, all of it or none. Call this once the output is safe."""
        query = f"SELECT {COLUMNS} FROM pending WHERE story NOT IN withdrawn"
        with self._pending.transaction() as pending, self._delivered.transaction() as delivered:
            for row in pending.execute(query):
                add_story(delivered, from_row(*row))

    def close(self) -> None:
        self._pending.close()
        self._delivered.close()
