"""What `summarize` does to each record: summarize, translate and check."""

from dataclasses import dataclass, field, replace

from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_service, locate
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.settings import Job
from ncls_cli.checking.checker import Checker, as_field, earlier_warnings
from ncls_cli.errors import Failure
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, get_text
from ncls_cli.summarizing.abstractive import AbstractiveSummarizer
from ncls_cli.summarizing.draft import Draft, Length
from ncls_cli.summarizing.extractive import ExtractiveSummarizer
from ncls_cli.summarizing.scanned import reading_models, scanned_figures
from ncls_cli.summarizing.translating import DraftTranslator
from ncls_cli.text.layout import without_code
from ncls_cli.text.words import has_words
from ncls_cli.warnings import Tally, TextWarning

_NO_TEXT = TextWarning("empty", "the document has no text")


@dataclass(frozen=True)
class Method:
    """How the summaries are made."""

    model: str | None = None  # with none, sentences are extracted
    translator: str | None = None
    context: int | None = None

    @property
    def models(self) -> list[str | None]:
        """The names of those that may run, with None for the default translator."""
        return [self.translator] if self.model is None else [self.translator, self.model]


@dataclass
class SummaryStep:
    models: Models
    method: Method
    job: Job  # its languages, prompt and glossary
    length: Length
    text_field: str = "document"
    tally: Tally = field(default_factory=Tally)

    def __post_init__(self) -> None:
        """A model that was named must be there, even if no document turns out to need it."""
        model, translator = self.method.model, self.method.translator
        if translator is not None and not is_service(translator):
            locate(translator)
        self.models.falls_back_on_starter = True
        # With a model to write, the prompt is for that one.
        prompt = self.job.prompt if model is None else None
        job = Job("mt", prompt=prompt, by_segment=True, glossary=self.job.glossary)
        job = replace(job, keeps_facts=self.job.keeps_facts)
        translating = DraftTranslator(Runner(self.models, translator, job))
        self._summarizer: ExtractiveSummarizer | AbstractiveSummarizer
        if model is None:
            self._summarizer = ExtractiveSummarizer(translating, self.length)
        else:
            self.models.open_summarizer(model)
            self._summarizer = AbstractiveSummarizer(
                self.models, model, self.job, translating, self.length, self.method.context
            )

    def admit(self, record: Record) -> Record:
        """BadRecord, if it lacks what this step reads."""
        get_text(record, self.text_field)
        earlier_warnings(record)
        return record

    def __call__(self, records: list[Record]) -> list[Record | Failure]:
        documents = list(map(self._as_draft, records))
        drafts = [replace(document, models=[]) for document in documents]
        self._summarizer.summarize(drafts)
        return [
            draft.failure or self._summarized(record, document, draft)
            for record, document, draft in zip(records, documents, drafts, strict=True)
        ]

    def _as_draft(self, record: Record) -> Draft:
        text = get_text(record, self.text_field)
        named = self.job.direction.with_record(record, self.text_field, text)
        direction = named.of(without_code(text))
        return Draft([text], direction.language or "en", direction.target)

    def _summarized(self, record: Record, document: Draft, draft: Draft) -> Record:
        (text,), output = document.lines, "\n".join(draft.lines).strip()
        warnings = draft.warnings + draft.checked(Checker(self.job.glossary), text)
        warnings += scanned_figures(record, draft.lines, draft.evidence or ())
        if not has_words(text):
            warnings += (_NO_TEXT,)
        self.tally.add(warnings)
        record = Pipe().write(dict(record), output)
        record |= {"source_lang": document.language, "target_lang": draft.target}
        record["models"] = reading_models(record) + list(map(self.models.pinned, draft.models))
        record["warnings"] = as_field(warnings, earlier_warnings(record))
        record.pop("evidence", None)
        if draft.evidence is not None:
            record["evidence"] = draft.evidence
        return record
