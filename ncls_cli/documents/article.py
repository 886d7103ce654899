"""What the reader of every format returns: a title and paragraphs."""

from typing import NamedTuple

from ncls_cli.errors import BadRecord
from ncls_cli.jsonl import Record
from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import join_chinese_lines


class Article(NamedTuple):
    title: str
    paragraphs: list[str]
    lost: str = ""  # says what part of the file could not be read

    def as_record(self, name: str) -> Record:
        """Make a record with this id. The document opens with the title, unless it has it."""
        title = _one_line(self.title)
        lines = [line for line in map(_one_line, self.paragraphs) if line]
        record: Record = {"id": name}
        if title:
            record["title"] = title
            if title not in lines[:3]:
                lines.insert(0, title)
        if not lines:
            raise BadRecord("no text was found in it")
        record["document"] = "\n".join(lines)
        if self.lost:
            record["warnings"] = [{"kind": "truncated", "detail": self.lost}]
        return record


def _one_line(text: str) -> str:
    return " ".join(join_chinese_lines(normalize(text)).split())
