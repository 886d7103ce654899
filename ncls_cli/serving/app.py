"""The routes. Each turns a request into records, and hands them to the shared loop."""

import asyncio
import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.datastructures import FormData
from fastapi.responses import HTMLResponse
from jinja2 import PackageLoader, PrefixLoader
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.types import ASGIApp

from ncls_cli import __version__
from ncls_cli.digest.page import render_digest
from ncls_cli.digest.sifting import Sifter
from ncls_cli.documents import SUFFIXES
from ncls_cli.errors import Failure, NclsError, require
from ncls_cli.jsonl import Record, format_record
from ncls_cli.processing import Unread, Window
from ncls_cli.records import Located
from ncls_cli.reporting.rendering import TEMPLATES
from ncls_cli.resident import Overrides, Resident
from ncls_cli.serving.access import AccessRules
from ncls_cli.serving.bodies import CheckOverrides, describe, read_body
from ncls_cli.serving.gate import Gate, Limits, refusal
from ncls_cli.serving.uploads import read_upload, unread
from ncls_cli.sharing import RecordStep, SharedLoop, admitted
from ncls_cli.summarizing.pipeline import SummaryStep
from ncls_cli.text.unwrapping import unwrap_prose

log = logging.getLogger(__name__)

_LOADERS = {name: PackageLoader(f"ncls_cli.{name}") for name in ("serving", "digest")}
_TEMPLATES = TEMPLATES.overlay(loader=PrefixLoader(_LOADERS))
_SCRIPT = Path(__file__).with_name("templates") / "form.js"
_PAGE_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_MAX_FILES = 500
_EXAMPLE = {"document": "The ferry is back in service. It carries 300 people."}


@dataclass
class Routes:
    resident: Resident
    rules: AccessRules
    limits: Limits
    merge: bool = False  # the reprints within one request
    encoding: str = "utf-8"  # of uploaded text files
    # A tally of warnings quotes the texts, so it is not logged.
    loop: SharedLoop = field(default_factory=lambda: SharedLoop(reports_warnings=False))
    # Files are read one at a time anyway, and must not hold the threads that parse JSON.
    reader: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))

    def as_app(self) -> ASGIApp:
        # FastAPI's own pages of documentation load scripts from other sites.
        app = FastAPI(title="ncls", version=__version__, docs_url=None, redoc_url=None)
        checked = describe(_EXAMPLE | {"output": "它载客30人。"}, translation={"type": "boolean"})
        app.post("/v1/summarize", openapi_extra=describe(_EXAMPLE))(self.summarize)
        app.post("/v1/translate", openapi_extra=describe(_EXAMPLE))(self.translate)
        app.post("/v1/check", openapi_extra=checked)(self.check)
        app.get("/health")(self.health)
        app.get("/", include_in_schema=False)(self.form)
        app.get("/form.js", include_in_schema=False)(self.script)
        app.post("/", include_in_schema=False)(self.digest)
        for kind in (AnyHTTPException, NclsError):
            app.add_exception_handler(kind, _refuse)
        return Gate(app, self.rules, self.limits)

    async def summarize(self, request: Request) -> Response:
        """Summarize each record's `document` in another language, as `ncls summarize` does."""
        records, chosen = await asyncio.to_thread(read_body, await request.body(), Overrides)
        step = self.resident.summary_step(chosen)
        return _as_json(await self._summaries(step, _window(step, records)))

    async def translate(self, request: Request) -> Response:
        """Translate each record's `output`, or else its `document`, as `ncls translate` does."""
        records, chosen = await asyncio.to_thread(read_body, await request.body(), Overrides)
        has_output = bool(records) and "output" in records[0]
        text_field = "output" if has_output else self.resident.summary.text_field
        step = self.resident.translation_step(chosen, text_field)
        return _as_json(await self._run(step, _window(step, records)))

    async def check(self, request: Request) -> Response:
        """Compare each record's `output` with its `document`, as `ncls check` does."""
        records, chosen = await asyncio.to_thread(read_body, await request.body(), CheckOverrides)
        assert isinstance(chosen, CheckOverrides)
        step = self.resident.check_step(chosen, chosen.translation)
        return _as_json(await self._run(step, _window(step, records)))

    async def health(self) -> dict[str, str]:
        """It answers at once, even while the models are busy."""
        return {"status": "ok", "version": __version__}

    async def form(self) -> Response:
        return self._form_page()

    async def script(self) -> Response:
        return Response(_SCRIPT.read_bytes(), media_type="text/javascript")

    async def digest(self, request: Request) -> Response:
        """The form's answer. After an error it is the form again, with what was typed."""
        most = self.limits.body_bytes
        async with request.form(max_files=_MAX_FILES, max_part_size=most) as form:
            typed = {key: value for key, value in form.items() if isinstance(value, str)}
            try:
                step = self.resident.summary_step(_chosen_in(typed))
                window = await self._form_inputs(step, typed.get("text", ""), form)
                require(bool(window), "paste an article, or choose some files")
            except NclsError as error:
                return self._form_page(typed, str(error))
        records = await self._summaries(step, window)
        page = await asyncio.to_thread(render_digest, records, step.job.direction.target_lang)
        return HTMLResponse(page, headers=_PAGE_HEADERS)

    async def _form_inputs(self, step: SummaryStep, text: str, form: FormData) -> Window:
        window: list[Located[Record] | Unread] = []
        if text.strip():
            pasted = await asyncio.to_thread(unwrap_prose, text.replace("\r\n", "\n").strip())
            window.append(Located({"id": "Pasted text", step.text_field: pasted}, "the text"))
        room = self.limits.body_bytes  # a small file may unpack to a long text
        for upload in form.getlist("files"):
            if isinstance(upload, str) or not (name := upload.filename):
                continue  # a browser sends one such part when no file is chosen
            if room < 0:
                window.append(unread(name, "the files hold too much text; send fewer at once"))
                continue
            content = await upload.read()
            reading = self.reader.submit(read_upload, step, name, content, self.encoding)
            window.append(item := await asyncio.wrap_future(reading))
            if isinstance(item, Located):
                room -= len(item.value[step.text_field])
        return window

    def _form_page(self, typed: dict[str, str] | None = None, problem: str = "") -> Response:
        page = _TEMPLATES.get_template("serving/form.html").render(
            typed=typed or {}, problem=problem, needs_key=bool(self.rules.key), suffixes=SUFFIXES
        )
        return HTMLResponse(page.encode("utf-8", "replace"), 400 if problem else 200, _PAGE_HEADERS)

    async def _summaries(self, step: SummaryStep, window: Window) -> list[Record]:
        if self.merge:
            stories = Sifter(step.text_field, merge=True).sift([window])
            window = await asyncio.to_thread(lambda: list(chain.from_iterable(stories)))
        return await self._run(step, window)

    async def _run(self, step: RecordStep, window: Window) -> list[Record]:
        outcomes = await asyncio.wrap_future(self.loop.submit(step, window))
        if any(isinstance(result, Failure) and result.fatal for _, result in outcomes):
            log.error("a model or a service could not do a request; its answer has the cause")
        return [outcome.as_record() for outcome in outcomes]


def _window(step: RecordStep, records: Iterable[Record]) -> Window:
    return [admitted(step, record, f"record {n}") for n, record in enumerate(records, 1)]


def _chosen_in(typed: dict[str, str]) -> Overrides:
    count = typed.get("sentences", "").strip()
    require(not count or (count.isdecimal() and len(count) < 7), "sentences must be a whole number")
    return Overrides(int(count) if count else None, target_lang=typed.get("target_lang") or None)


def _as_json(records: list[Record]) -> Response:
    return Response(format_record({"records": records}), media_type="application/json")


async def _refuse(_request: Request, error: Exception) -> Response:
    if isinstance(error, AnyHTTPException):
        return refusal(HTTPException(error.status_code, error.detail, error.headers))
    return refusal(HTTPException(400, str(error)))
