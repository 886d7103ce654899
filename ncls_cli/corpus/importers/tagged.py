"""The NCLS release and LCSTS. They look like XML but escape nothing, so they are read by lines."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.inputs import Entry, FileFault, Files
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record

Blocks = list[tuple[str, str]]  # each tag, lower-cased, and its text

_DOC = re.compile(r"""<doc(?:\s+id\s*=\s*["']?([^\s"'>]*+))?(?:[\s"'][^>]*+)?>""", re.IGNORECASE)
_OPENING = re.compile(r"<([A-Za-z][\w .-]{0,60})>")


def read_lcsts(files: Files, min_label: int | None = None) -> Iterator[Entry]:
    """Read LCSTS, keeping the records whose human score is at least `min_label`."""

    def convert(doc_id: str, blocks: Blocks) -> Record | None:
        texts = dict(blocks)
        _expect(texts, "short_text", "summary")
        if min_label is not None:
            _expect(texts, "human_label")
        record: Record = {
            "id": doc_id,
            "document": texts["short_text"],
            "summary": texts["summary"],
        }
        if "human_label" in texts:
            if not re.fullmatch("[0-9]", texts["human_label"]):
                raise BadRecord("<human_label> is not a score from 1 to 5")
            record["human_label"] = int(texts["human_label"])
        return None if min_label and record["human_label"] < min_label else record

    return _entries(files, convert)


def read_ncls(files: Files, lcsts: str | None = None) -> Iterator[Entry]:
    """Read En2ZhSum, or Zh2EnSum with its Chinese joined by id from LCSTS, indexed on disk."""
    with closing(sqlite3.connect("")) as index:
        index.execute("CREATE TABLE lcsts (id TEXT PRIMARY KEY, document, summary)")
        if lcsts:
            _fill(index, replace(files, paths=[lcsts]))

        def convert(doc_id: str, blocks: Blocks) -> Record:
            parts = _sort_blocks(blocks)
            if "article" in parts or "en-summary" not in parts:
                return _english_to_chinese(doc_id, parts)
            if not lcsts:
                raise NclsError(
                    "Zh2EnSum takes its Chinese text from LCSTS; give that with --lcsts PART_I.txt"
                )
            query = "SELECT document, summary FROM lcsts WHERE id = ?"
            if not (row := index.execute(query, [doc_id]).fetchone()):
                raise BadRecord(f"{lcsts} has no id {doc_id}; --lcsts needs PART_I of LCSTS")
            references = _references(parts, "en-summary")
            joined = {name: "\n".join(texts) for name, texts in references.items()}
            return {"id": doc_id, "document": row[0], "summary": row[1], **joined}

        yield from _entries(files, convert)


def _fill(index: sqlite3.Connection, lcsts: Files) -> None:
    for entry in read_lcsts(lcsts):
        try:
            record = entry.record()
            if "human_label" in record:  # these parts reuse the ids, for other texts
                raise BadRecord("this is LCSTS's PART_II or PART_III, but --lcsts needs PART_I")
            index.execute("INSERT INTO lcsts VALUES (:id, :document, :summary)", record)
        except (BadRecord, sqlite3.Error) as error:
            raise NclsError(f"{entry.place}: {error}") from None


def _sort_blocks(blocks: Blocks) -> dict[str, list[str]]:
    """Tags are matched loosely, because they carry a sentence's number. Others are ignored."""
    parts = defaultdict(list)
    for tag, text in blocks:
        for kind in ("article", "en-ref", "zh-ref", "en-summary", "back"):
            if tag.startswith(kind):
                parts["corrected" if "corrected" in tag else kind].append(text)
    return parts


def _references(parts: dict[str, list[str]], machine: str) -> dict[str, list[str]]:
    """In a test split `target` is the corrected reference, and `target_mt` what was corrected."""
    references = {"target": parts[machine]}
    if "corrected" in parts:
        references = {"target": parts["corrected"], "target_mt": parts[machine]}
    if "back" in parts:
        references["back_translation"] = parts["back"]
    return references


def _english_to_chinese(doc_id: str, parts: dict[str, list[str]]) -> Record:
    _expect(parts, "article", "en-ref", "zh-ref")
    references = _references(parts, "zh-ref")
    if any(len(texts) != len(parts["en-ref"]) for texts in references.values()):
        raise BadRecord("its summaries have different numbers of sentences")
    return {
        "id": doc_id,
        "document": "\n".join(parts["article"]),
        "summary": parts["en-ref"],
        **references,
    }


def _expect(found: Mapping[str, object], *tags: str) -> None:
    for tag in tags:
        if tag not in found:
            raise BadRecord(f"the record has no <{tag}> block; is --format right?")


def _entries(files: Files, convert: Callable[[str, Blocks], Record | None]) -> Iterator[Entry]:
    for path in files.paths:
        for count, (number, lines) in enumerate(_documents(files, path)):
            try:
                opening = _DOC.fullmatch(lines[0])
                if opening is None:
                    raise BadRecord("expected <doc id=...>; is --format right?")
                if lines[-1].lower() != "</doc>":
                    raise BadRecord("the record has no </doc>; the file may be cut short")
                if record := convert(opening[1] or str(count), _blocks(lines[1:-1])):
                    yield Entry(path, number, record)
            except BadRecord as error:
                yield Entry(path, number, error)


def _documents(files: Files, path: str) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines, cut before each <doc> and after each </doc>, with the number of the first."""
    lines: list[str] = []
    start = size = 0
    for number, line in files.lines(path):
        if not (line := line.strip()):
            continue
        if lines and (lines[-1].lower() == "</doc>" or _DOC.fullmatch(line)):
            yield start, lines
            lines, size = [], 0
        if not lines:
            start = number
        lines.append(line)
        if (size := size + len(line)) > MAX_RECORD_BYTES:
            raise FileFault(path, start, f"{TOO_LARGE}; is --format right?")
    if lines:
        yield start, lines


def _blocks(lines: list[str]) -> Blocks:
    """Inside a block everything is text, even what looks like a tag, until its own closing tag."""
    blocks: Blocks = []
    tag, text = None, []
    for line in lines:
        if tag is None:
            if (opening := _OPENING.match(line)) is None:
                raise BadRecord(f'"{line[:40]}" is outside any block')
            tag, line = opening[1].lower(), line[opening.end() :]
        closing_tag = f"</{tag}>"
        closed = line[-len(closing_tag) :].lower() == closing_tag
        text.append(line[: -len(closing_tag)] if closed else line)
        if closed:
            blocks.append((tag, "\n".join(text).strip()))
            tag, text = None, []
    if tag is not None:
        raise BadRecord(f"<{tag}> is never closed")
    return blocks
