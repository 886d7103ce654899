"""Finished translations in SQLite, which outlive a killed job and serve several at once."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from ncls_cli.database import Database, DatabaseFormat

FORMAT_VERSION = 1

_TABLES = (
    "translations (key BLOB PRIMARY KEY, text BLOB) WITHOUT ROWID",
    "origins (key BLOB PRIMARY KEY, origin TEXT) WITHOUT ROWID",
)


class Cache:
    """Rows are keyed by a digest of the setup and the text, so no address or prompt is stored."""

    def __init__(self, path: Path) -> None:
        form = DatabaseFormat("cache", "--cache", b"ncls", FORMAT_VERSION, _TABLES)
        self._database = Database(path, form)

    def get(self, setup: str, texts: Iterable[str]) -> dict[str, str]:
        found = {}
        with self._database.transaction(writes=False) as connection:
            for text in texts:
                query = "SELECT text FROM translations WHERE key = ?"
                for (stored,) in connection.execute(query, [_key(setup, text)]):
                    found[text] = stored.decode("utf-8", "surrogatepass")
        return found

    def put(self, setup: str, translations: Mapping[str, str]) -> None:
        rows = [(_key(setup, text), _bytes(output)) for text, output in translations.items()]
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO translations VALUES (?, ?)", rows)

    def set_once(self, name: str, origin: str) -> str:
        """The origin that the cache knows by this name. If it knows none, this becomes it."""
        key = _key(name, "")
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO origins VALUES (?, ?)", [key, origin])
            query = "SELECT origin FROM origins WHERE key = ?"
            return connection.execute(query, [key]).fetchone()[0]

    def close(self) -> None:
        self._database.close()


def digest(text: str) -> str:
    """Stands for a text that the cache must not hold, such as an address or a prompt."""
    return hashlib.sha256(_bytes(text)).hexdigest()


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _key(setup: str, text: str) -> bytes:
    return hashlib.sha256(_bytes(f"{setup}\0{text}")).digest()
