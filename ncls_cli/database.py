"""SQLite files that say what they are, and whose faults are errors that name them."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ncls_cli.errors import NclsError

_LOCK_WAIT_SECONDS = 120


@dataclass(frozen=True)
class DatabaseFormat:
    noun: str  # what messages call such a file
    flag: str  # the option that names it
    signature: bytes  # four letters, which are stored as its application_id
    version: int
    tables: Sequence[str]  # each as it follows CREATE TABLE


class Database:
    """With no path it is a temporary file, which no kill can leave behind."""

    def __init__(self, path: Path | None, form: DatabaseFormat) -> None:
        self._name = f"the {form.noun} {path}" if path else f"a temporary file for {form.flag}"
        with self._explained():
            # Threads take turns with it, and the one that opens it may not be the one to use it.
            self._connection = sqlite3.connect(
                path or "", timeout=_LOCK_WAIT_SECONDS, check_same_thread=False
            )
        with self.transaction() as connection:
            owner, version, tables = (
                connection.execute(query).fetchone()[0]
                for query in (
                    "PRAGMA application_id",
                    "PRAGMA user_version",
                    "SELECT count(*) FROM sqlite_master",
                )
            )
            if not owner and not tables:
                connection.execute(f"PRAGMA application_id = {int.from_bytes(form.signature)}")
                connection.execute(f"PRAGMA user_version = {form.version}")
            elif owner != int.from_bytes(form.signature):
                raise NclsError(
                    f"{path} is another program's database, not an ncls {form.noun}; choose "
                    f"another file with {form.flag}"
                )
            elif version > form.version:
                raise NclsError(f"{path} is in a newer {form.noun} format; upgrade ncls")
            for table in form.tables:
                connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    @contextmanager
    def transaction(self, writes: bool = True) -> Iterator[sqlite3.Connection]:
        """All that is done within it is stored, or none of it."""
        # The default journal, unlike WAL, also works on the shared disks of a cluster.
        with self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield self._connection

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise NclsError(f"{self._name} cannot be used: {error}") from None
