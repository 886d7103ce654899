"""CNN/DailyMail stories and MSMO articles: one file each, in sections that @markers open."""

import hashlib
from collections.abc import Iterator

from ncls_cli.errors import BadRecord
from ncls_cli.inputs import Entry, Files, bare_name
from ncls_cli.jsonl import Record
from ncls_cli.lines import display_name

_SUFFIXES = {"story": ".story", "msmo": ".txt"}
_MARKERS = {
    "story": {"@highlight": "summary"},
    "msmo": {"@title": "title", "@body": "document", "@summary": "summary"},
}


def read_stories(files: Files, kind: str, urls: str | None = None) -> Iterator[Entry]:
    """Read every story, or those that `urls` lists. A file is named for the SHA-1 of its URL."""
    paths = files.walk(_SUFFIXES[kind])
    if urls is None:
        yield from (_entry(files, path, kind) for path in paths)
        return
    by_id = {_id(path): path for path in paths}
    for number, line in Files([urls]).lines(urls):
        if url := line.strip():
            path = by_id.get(hashlib.sha1(url.encode()).hexdigest())
            missing = BadRecord("none of the input files matches this URL")
            yield _entry(files, path, kind) if path else Entry(urls, number, missing)


def _id(path: str) -> str:
    return bare_name(display_name(path)).stem


def _entry(files: Files, path: str, kind: str) -> Entry:
    return files.whole(path, lambda text: {"id": _id(path), **_parse(text, kind)})


def _parse(text: str, kind: str) -> Record:
    markers = _MARKERS[kind]
    sections: dict[str, list[str]] = {"document": []}
    current = sections["document"]
    for line in map(str.strip, text.split("\n")):
        first, _, rest = line.partition(" ")
        if first.lower() in markers:
            current = sections.setdefault(markers[first.lower()], [])
            line = rest.strip()
        if line:
            current.append(line)
    if "summary" not in sections:
        raise BadRecord(
            f"there is no {list(markers)[-1]} line, so this is not in the {kind} format"
        )
    return {
        name: lines if name == "summary" else "\n".join(lines) for name, lines in sections.items()
    }
