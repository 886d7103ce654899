"""What `summarize` does: read, summarize, translate and check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ncls_cli import documents
from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_service, locate
from ncls_cli.backends.runner import SKIPPED
from ncls_cli.backends.settings import Job
from ncls_cli.checking.checker import Checker, Pair, as_field, earlier_warnings
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.inputs import Files
from ncls_cli.jsonl import MAX_RECORD_BYTES, TOO_LARGE, Record, format_record
from ncls_cli.lines import STDIN
from ncls_cli.records import Failures, Pipe, Source, get_text
from ncls_cli.summarizing.draft import Draft, Length
from ncls_cli.summarizing.routes import Choosing, Writing
from ncls_cli.summarizing.translating import Translation
from ncls_cli.text.direction import Direction
from ncls_cli.text.glossary import Glossary
from ncls_cli.text.layout import without_code
from ncls_cli.text.unwrapping import looks_wrapped, unwrap
from ncls_cli.text.words import has_words
from ncls_cli.warnings import Tally, TextWarning

_NO_TEXT = TextWarning("empty", "the document has no text")
_FILES_AT_ONCE, _RECORDS_AT_ONCE, _WINDOW_CHARACTERS = 16, 128, 2**20


@dataclass
class Pipeline:
    models: Models
    direction: Direction
    length: Length
    model: str | None = None
    translator: str | None = None
    context: int | None = None
    glossary: Glossary | None = None
    prompt: str | None = None
    field: str = "document"

    def __post_init__(self) -> None:
        """A model that was named must be there, even if no document turns out to need it."""
        if self.model is not None:
            self.models.open_summarizer(self.model)
        if self.translator is not None and not is_service(self.translator):
            locate(self.translator)

    @cached_property
    def _route(self) -> Choosing | Writing:
        job = Job(glossary=self.glossary, prompt=self.prompt)
        own_prompt = self.prompt if self.model is None else None
        translates = replace(job, task="mt", by_segment=True, prompt=own_prompt)
        translation = Translation(self.models, self.translator, translates)
        if self.model is None:
            return Choosing(translation, self.length)
        return Writing(self.models, self.model, job, translation, self.length, self.context)

    def admit(self, record: Record) -> Record:
        get_text(record, self.field)
        earlier_warnings(record)
        return record

    def summarize(self, records: Sequence[Record], tally: Tally) -> Iterator[Record]:
        """A record for which --skip-invalid passed over a reply is left out."""
        texts = [get_text(record, self.field) for record in records]
        directions = [
            self.direction.with_record(record, self.field, text).of(without_code(text)).for_reader()
            for record, text in zip(records, texts, strict=True)
        ]
        drafts = [Draft([t], d.language or "en") for t, d in zip(texts, directions, strict=True)]
        self._route.summarize(drafts, [direction.target for direction in directions])
        for record, text, direction, draft in zip(records, texts, directions, drafts, strict=True):
            if draft.skipped:
                tally.add((SKIPPED,))
                continue
            output = "\n".join(draft.lines).strip()
            source = text if draft.evidence is None else "\n".join(draft.evidence)
            (found,) = Checker(self.glossary).check([Pair(output, source, direction.target)])
            found += (_NO_TEXT,) * (not has_words(text))
            tally.add(draft.warnings + found)
            Pipe().write(record, output)
            record |= {"source_lang": direction.language or "en", "target_lang": direction.target}
            record["models"] = ["salience"] * (draft.evidence is not None) + draft.models
            record["warnings"] = as_field(draft.warnings + found, earlier_warnings(record))
            record.pop("evidence", None)
            yield record | ({} if draft.evidence is None else {"evidence": draft.evidence})

    def read(
        self, files: Files, layout: str, skip_invalid: bool, failures: Failures
    ) -> Iterator[list[Record]]:
        """Windows of records. A file that cannot be read goes to `failures`."""
        window: list[Record] = []
        suffixes = [suffix for suffix, own in documents.SUFFIXES.items() if layout in ("auto", own)]
        for path in self._paths(files, suffixes or [".jsonl"], failures):
            if layout == "jsonl" or (layout == "auto" and documents.holds_records(path)):
                yield from filter(None, [window])
                window = []
                try:
                    yield from Source([path], skip_invalid).windows(self.admit, _RECORDS_AT_ONCE)
                except NclsError as error:
                    if path == STDIN or len(files.paths) == 1:
                        raise
                    failures.add(str(error))
                continue
            own = documents.format_of(path) if layout == "auto" else layout
            entry = (
                documents.read_document(files, path, own) if own else documents.unknown_kind(path)
            )
            if isinstance(record := entry.content, BadRecord):
                failures.add(f"{entry.place}: {record}")
                continue
            if len(format_record(record)) > MAX_RECORD_BYTES:
                failures.add(f"{entry.place}: {TOO_LARGE}")
                continue
            text = record.pop("document")
            window.append(
                record
                | {self.field: unwrap(text) if own == "text" and looks_wrapped(text) else text}
            )
            size = sum(len(each[self.field]) for each in window)
            if len(window) == _FILES_AT_ONCE or size > _WINDOW_CHARACTERS:
                yield window
                window = []
        yield from filter(None, [window])

    def _paths(self, files: Files, suffixes: list[str], failures: Failures) -> Iterator[str]:
        for path in files.paths:
            try:
                yield from replace(files, paths=[path]).walk(*suffixes)
            except NclsError as error:
                failures.add(str(error))
