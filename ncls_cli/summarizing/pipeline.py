"""What `summarize` does to each record: summarize, translate and check."""

from dataclasses import dataclass, field, replace

from ncls_cli.backends.models import Models
from ncls_cli.backends.names import is_service, locate
from ncls_cli.backends.runner import Runner
from ncls_cli.backends.segmenting import IN_PIECES
from ncls_cli.backends.settings import Job
from ncls_cli.checking.checker import Checker, as_field, earlier_warnings
from ncls_cli.errors import Failure, require
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, get_text
from ncls_cli.summarizing.abstractive import AbstractiveSummarizer
from ncls_cli.summarizing.body import running_text, title_of
from ncls_cli.summarizing.draft import Draft, Length
from ncls_cli.summarizing.extractive import ExtractiveSummarizer
from ncls_cli.summarizing.scanned import reading_models, scanned_figures
from ncls_cli.summarizing.support import supporting_sentences
from ncls_cli.summarizing.titles import TitleTranslator, title_warnings
from ncls_cli.summarizing.translating import DraftTranslator
from ncls_cli.text import extraction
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
    method: extraction.Method | None = None  # by which they are, if not by salience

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
        require(
            model is None or self.method.method is None,
            "--method chooses sentences, and cannot be used with a model that writes the summary",
        )
        require(
            self.method.method in (None, *extraction.METHODS),
            f"method must be one of {', '.join(extraction.METHODS)}",
        )
        if translator is not None and not is_service(translator):
            locate(translator)
        self.models.falls_back_on_starter = True
        # With a model to write, the prompt is for that one.
        prompt = self.job.prompt if model is None else None
        job = Job("mt", prompt=prompt, by_segment=True, glossary=self.job.glossary)
        job = replace(job, keeps_facts=self.job.keeps_facts)
        translating = DraftTranslator(Runner(self.models, translator, job))
        writer = model if translator is None else None
        self._titles = TitleTranslator(translating, writer)
        self._summarizer: ExtractiveSummarizer | AbstractiveSummarizer
        if model is None:
            self._summarizer = ExtractiveSummarizer(
                translating, self.length, self.method.method or "salience"
            )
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
        if self.method.model is None:
            for record, draft in zip(records, drafts, strict=True):
                draft.lines = [running_text(record, draft.lines[0])]
        self._summarizer.summarize(drafts)
        titles = self._titles.translate(documents, drafts)
        return [
            draft.failure or self._summarized(record, document, draft, title)
            for record, document, draft, title in zip(
                records, documents, drafts, titles, strict=True
            )
        ]

    def _as_draft(self, record: Record) -> Draft:
        text = get_text(record, self.text_field)
        named = self.job.direction.with_record(record, self.text_field, text)
        direction = named.of(without_code(text))
        language = direction.language or "en"
        return Draft([text], language, direction.target, title=title_of(record), document=text)

    def _summarized(self, record: Record, document: Draft, draft: Draft, title: Draft) -> Record:
        (text,), output = document.lines, "\n".join(draft.lines).strip()
        checker, evidence = Checker(self.job.glossary), draft.evidence
        if evidence is None:
            evidence = supporting_sentences(output, text, document.title)
        warnings = draft.warnings + draft.checked(checker, text) + title_warnings(title, checker)
        warnings += scanned_figures(record, draft, title)
        if not has_words(text):
            warnings += (_NO_TEXT,)
        # Most Chinese news has a sentence that long, and a reader can do nothing about it.
        self.tally.add(tuple(each for each in warnings if each != IN_PIECES))
        record = Pipe().write(dict(record), output)
        record.pop("output_title", None)
        if title.lines and title.failure is None:
            record["output_title"] = title.lines[0]
        record |= {"source_lang": document.language, "target_lang": draft.target}
        models = draft.models + [name for name in title.models if name not in draft.models]
        record["models"] = reading_models(record) + list(map(self.models.pinned, models))
        record["warnings"] = as_field(warnings, earlier_warnings(record))
        record.pop("evidence", None)
        if evidence or draft.evidence is not None:
            record["evidence"] = evidence
        return record
