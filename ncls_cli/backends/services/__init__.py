"""Translators outside this process: Google, OpenAI-compatible endpoints, and programs."""

import logging

from ncls_cli.backends.generator import Generator
from ncls_cli.backends.request import Request
from ncls_cli.backends.services.google import Google
from ncls_cli.backends.services.openai import OpenAI
from ncls_cli.backends.services.pool import ServiceGenerator
from ncls_cli.backends.services.program import Program

log = logging.getLogger(__name__)


def open_service(name: str, request: Request) -> Generator:
    scheme, _, rest = name.partition(":")
    if request.prompt and scheme != "openai":
        log.warning("--prompt does nothing to %s", scheme)
    if scheme == "cmd":  # a program may hold a large model, so only one runs
        return ServiceGenerator(Program(rest, request), 1, request.skip_invalid)
    service = Google(request) if scheme == "google" else OpenAI(rest, request)
    return ServiceGenerator(service, request.jobs, request.skip_invalid)
