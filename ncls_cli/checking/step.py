"""What `check` does to each record."""

from dataclasses import dataclass, field

from ncls_cli.checking.checker import Checker, Pair, as_field, earlier_warnings
from ncls_cli.jsonl import Record
from ncls_cli.records import get_text
from ncls_cli.text.direction import language_in
from ncls_cli.warnings import Tally

_IN_SOURCE_LANGUAGE = ("document", "summary", "back_translation")  # whatever target_lang says


@dataclass
class CheckStep:
    checker: Checker
    text_field: str = "output"
    source_field: str = "document"
    target_lang: str | None = None  # with none, it is each record's own
    is_translation: bool = False
    tally: Tally = field(default_factory=Tally)

    def admit(self, record: Record) -> Record:
        """BadRecord, if it lacks what this step reads."""
        earlier_warnings(record)
        self._pair(record)
        return record

    def __call__(self, records: list[Record]) -> list[Record]:
        checked, pairs = [], list(map(self._pair, records))
        for record, found in zip(records, self.checker.check(pairs), strict=True):
            self.tally.add(found)
            checked.append(record | {"warnings": as_field(found, earlier_warnings(record))})
        return checked

    def _pair(self, record: Record) -> Pair:
        output = get_text(record, self.text_field)
        source = get_text(record, self.source_field, "--source-field")
        language = self.target_lang
        if not language and self.text_field not in _IN_SOURCE_LANGUAGE:
            language = language_in(record, "target_lang")
        return Pair(output, source, language, self.text_field == "target", self.is_translation)
