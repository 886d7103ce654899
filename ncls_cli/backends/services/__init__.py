"""Translators outside this process: Google, OpenAI-compatible endpoints, and programs."""

from ncls_cli.backends.generator import Generator
from ncls_cli.backends.services.google import Google
from ncls_cli.backends.services.openai import OpenAI
from ncls_cli.backends.services.pool import ServiceGenerator
from ncls_cli.backends.services.program import Program
from ncls_cli.backends.settings import Connection


def open_service(name: str, connection: Connection, batch_size: int | None) -> Generator:
    scheme, _, rest = name.partition(":")
    if scheme == "cmd":  # a program may hold a large model, so only one runs
        program = Program(rest, batch_size, connection.timeout)
        return ServiceGenerator(program, 1, connection.persists)
    service = Google(connection) if scheme == "google" else OpenAI(rest, connection)
    return ServiceGenerator(service, connection.jobs, connection.persists, connection.context)
