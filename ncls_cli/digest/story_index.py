"""Fingerprints in SQLite. Finding a document's story takes no longer among many than among few."""

import zlib
from collections import defaultdict
from sqlite3 import Connection

import numpy as np

from ncls_cli.digest.fingerprint import Fingerprint

COLUMNS = "text, size, subject, phrases, opening, facts"
TYPED_COLUMNS = "text BLOB, size INTEGER, subject INTEGER, phrases BLOB, opening BLOB, facts BLOB"
TABLES = (
    f"stories (id INTEGER PRIMARY KEY, {TYPED_COLUMNS}, UNIQUE (text))",
    "clues (hash INTEGER, story INTEGER, PRIMARY KEY (hash, story)) WITHOUT ROWID",
)

# A quarter of a story has one of its 32 lowest phrases in all but one case of 10,000.
_CLUE_PHRASES, _CLUE_FIGURES = 32, 8
# A stock phrase leads to thousands of stories, and to follow them all would take quadratic time.
_STORIES_A_CLUE, _MOST_COMPARED = 16, 8


def as_row(fingerprint: Fingerprint) -> tuple[object, ...]:
    """The values of COLUMNS."""
    arrays = fingerprint.phrases, fingerprint.opening, fingerprint.facts
    return (
        fingerprint.text,
        fingerprint.size,
        fingerprint.subject,
        *(array.tobytes() for array in arrays),
    )


def from_row(text: bytes, size: int, subject: int, *arrays: bytes) -> Fingerprint:
    phrases, opening, facts = map(np.frombuffer, arrays, ("<u4", "<u4", "<u8"))
    return Fingerprint(text, size, subject, phrases, opening, facts)


def add_story(connection: Connection, fingerprint: Fingerprint, number: int | None = None) -> None:
    """Store it under this number, or else under a new one, unless its text is there already."""
    insert = f"INSERT OR IGNORE INTO stories (id, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
    cursor = connection.execute(insert, (number, *as_row(fingerprint)))
    if cursor.rowcount:
        clues = [(clue, cursor.lastrowid) for clue in _clues(fingerprint)]
        connection.executemany("INSERT OR IGNORE INTO clues VALUES (?, ?)", clues)


def find_text(connection: Connection, text: bytes) -> int | None:
    """The number of the story whose text has this hash."""
    found = connection.execute("SELECT id FROM stories WHERE text = ?", [text]).fetchone()
    return found[0] if found else None


def find_original(connection: Connection, reprint: Fingerprint) -> int | None:
    """The number of a story that tells all that this document does."""
    if not reprint.size:
        return None
    if (same := find_text(connection, reprint.text)) is not None:
        return same
    votes: dict[int, float] = defaultdict(float)
    for clue in _clues(reprint):
        query = "SELECT story FROM clues WHERE hash = ? ORDER BY story DESC LIMIT ?"
        stories = connection.execute(query, [clue, _STORIES_A_CLUE]).fetchall()
        for (story,) in stories:
            votes[story] += 1 / len(stories) ** 2  # one rare clue outweighs all stock phrases
    for story in sorted(votes, key=lambda story: -votes[story])[:_MOST_COMPARED]:
        row = connection.execute(f"SELECT {COLUMNS} FROM stories WHERE id = ?", [story]).fetchone()
        if from_row(*row).tells_all_of(reprint):
            return story
    return None


def _clues(fingerprint: Fingerprint) -> list[int]:
    """Reports written to one pattern share their phrases, so their figures are clues too."""
    phrases, figures = fingerprint.phrases[:_CLUE_PHRASES], fingerprint.figures
    return [*phrases.tolist(), *figures[:_CLUE_FIGURES].tolist(), zlib.crc32(figures.tobytes())]
