"""Finished translations in SQLite, which outlive a killed job and serve several at once."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ncls_cli.errors import NclsError

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"ncls")
_LOCK_WAIT_SECONDS = 120


class Cache:
    """Rows are keyed by a digest of the setup and the text, so no address or prompt is stored."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._database = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)
        with self._transaction():
            owner, version, tables = (
                self._database.execute(query).fetchone()[0]
                for query in (
                    "PRAGMA application_id",
                    "PRAGMA user_version",
                    "SELECT count(*) FROM sqlite_master",
                )
            )
            if not owner and not tables:
                self._database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                self._database.execute(
                    "CREATE TABLE translations (key BLOB PRIMARY KEY, text BLOB) WITHOUT ROWID"
                )
            elif owner != _APPLICATION_ID:
                raise NclsError(
                    f"{path} is another program's database, not an ncls cache; choose another file "
                    "with --cache"
                )
            elif version > FORMAT_VERSION:
                raise NclsError(f"{path} is in a newer cache format; upgrade ncls")
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS origins (key BLOB PRIMARY KEY, origin TEXT) "
                "WITHOUT ROWID"
            )

    def get(self, setup: str, texts: Iterable[str]) -> dict[str, str]:
        found = {}
        with self._transaction("BEGIN"):
            for text in texts:
                query = "SELECT text FROM translations WHERE key = ?"
                for (stored,) in self._database.execute(query, [_key(setup, text)]):
                    found[text] = stored.decode("utf-8", "surrogatepass")
        return found

    def put(self, setup: str, translations: Mapping[str, str]) -> None:
        rows = [(_key(setup, text), _bytes(output)) for text, output in translations.items()]
        with self._transaction():
            self._database.executemany("INSERT OR IGNORE INTO translations VALUES (?, ?)", rows)

    def set_once(self, name: str, origin: str) -> str:
        """The origin that the cache knows by this name. If it knows none, this becomes it."""
        key = _key(name, "")
        with self._transaction():
            self._database.execute("INSERT OR IGNORE INTO origins VALUES (?, ?)", [key, origin])
            query = "SELECT origin FROM origins WHERE key = ?"
            return self._database.execute(query, [key]).fetchone()[0]

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _transaction(self, begin: str = "BEGIN IMMEDIATE") -> Iterator[None]:
        # The default journal, unlike WAL, also works on the shared disks of a cluster.
        with self._explained(), self._database:
            self._database.execute(begin)
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise NclsError(f"the cache {self._path} cannot be used: {error}") from None


def digest(text: str) -> str:
    """Stands for a text that the cache must not hold, such as an address or a prompt."""
    return hashlib.sha256(_bytes(text)).hexdigest()


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _key(setup: str, text: str) -> bytes:
    return hashlib.sha256(_bytes(f"{setup}\0{text}")).digest()
