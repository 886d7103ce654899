"""CC-CEDICT defines many a word only by another, as it defines 山西 by "see 山西省"."""

import re
from collections.abc import Iterable

from ncls_cli.jsonl import Record

_REFERENCE = re.compile(
    r"(?:see|same as|variant of|abbr\. for) (?:\S+\|)?(?P<word>[^\s\[|]+)"
    r"\[[^]]*](?:, (?P<gloss>.+))?"
)


def with_references_resolved(entries: Iterable[Record]) -> list[Record]:
    """Each reference gives way to its own gloss, or to those of the word that it points to."""
    entries = list(entries)
    glosses: dict[str, str] = {}
    for entry in entries:
        if entry["id"].startswith("cedict") and not _REFERENCE.match(entry["en"]):
            glosses.setdefault(entry["zh"], entry["en"])

    def resolved(gloss: str) -> str:
        if reference := _REFERENCE.fullmatch(gloss):
            return reference["gloss"] or glosses.get(reference["word"], gloss)
        return gloss

    return [{**entry, "en": "/".join(map(resolved, entry["en"].split("/")))} for entry in entries]
