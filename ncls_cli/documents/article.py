"""What the reader of every format returns, and the record that is made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import NamedTuple

from ncls_cli.documents.inline import plain_line
from ncls_cli.errors import BadRecord
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record
from ncls_cli.text.roles import Role, role_by_wording


class Paragraph(NamedTuple):
    text: str
    role: Role | None = None  # running text has none


@dataclass
class Article:
    title: str
    paragraphs: Sequence[Paragraph]
    date: str = ""  # in ISO 8601
    url: str = ""
    models: list[str] = field(default_factory=list)
    warnings: list[Record] = field(default_factory=list)

    def warn_of_loss(self, detail: str) -> None:
        """Say in the record that a part of the file could not be read."""
        self.warnings.append({"kind": "truncated", "detail": detail})

    def as_record(self) -> Record:
        """Make a record with no id. The document opens with the title, unless it has it."""
        title = plain_line(self.title)
        lines, roles = list[str](), dict[str, list[str]]()
        for paragraph in self.paragraphs:
            if not (line := plain_line(paragraph.text)):
                continue
            lines.append(line)
            role = paragraph.role or role_by_wording(line)
            if role and line != title:
                roles.setdefault(role, []).append(line)
        if title and title not in lines[:3]:
            lines.insert(0, title)
        if not lines:
            causes = [warning["detail"] for warning in self.warnings]
            raise BadRecord("; ".join(["no text was found in it", *causes]))
        if sum(map(len, lines)) > MAX_RECORD_BYTES:
            raise BadRecord(TOO_LARGE)
        record = {
            "title": title,
            "date": self.date,
            "url": self.url,
            "document": "\n".join(lines),
            "roles": roles,
            "models": self.models,
            "warnings": self.warnings,
        }
        return {name: value for name, value in record.items() if value}


def read_record(kind: str, content: bytes | str, encoding: str, *more: object) -> Record:
    """Run the reader of a format, in this process and with no limits."""
    reader = import_module(f"{__package__}.{kind}")
    return reader.read_article(content, encoding, *more).as_record()


def table_row(cells: Sequence[str]) -> str:
    """A table's row as one line. An empty cell keeps its place, so that no column shifts."""
    texts = [plain_line(cell) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return " | ".join(texts)
