import os
import signal
import socket
import sys
from importlib.util import find_spec

import click

from ncls_cli.backends.settings import Runtime
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._models import make_job, open_models
from ncls_cli.commands._summary_options import field_option, summary_options
from ncls_cli.errors import NclsError, require
from ncls_cli.resident import Resident
from ncls_cli.summarizing.draft import Length
from ncls_cli.summarizing.pipeline import Method, SummaryStep

_NEEDED = ("fastapi", "uvicorn", "python_multipart")


@click.command("serve", epilog=shared.example("ncls serve --translator starter"))
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Address to listen on. Any but loopback needs a key in $NCLS_SERVER_KEY.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="Port to listen on. 0 picks a free one.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="Another host name by which clients reach the server. Can be repeated.",
)
@click.option(
    "--max-body",
    type=shared.POSITIVE,
    default=16,
    show_default=True,
    metavar="MIB",
    help="Largest request, in MiB. A larger one gets status 413.",
)
@click.option(
    "--max-requests",
    type=shared.POSITIVE,
    default=128,
    show_default=True,
    help="Most requests that may run or wait at once. Another gets status 429.",
)
@summary_options
@click.option("--merge", is_flag=True, help="Merge the reprints of a story within each request.")
@shared.encoding_option
@field_option
@options.service_options
@options.runtime_options
def command(
    host: str,
    port: int,
    names: tuple[str, ...],
    max_body: int,
    max_requests: int,
    method: Method,
    length: Length,
    asked: options.JobFlags,
    merge: bool,
    encoding: str,
    field: str,
    service: options.ServiceFlags,
    runtime: Runtime,
) -> None:
    """Summarize, translate and check over HTTP, and offer a page that needs no terminal.

    POST {"records": [...]} to /v1/summarize, /v1/translate or /v1/check, or open the address in a
    browser. The models are loaded once, and requests that arrive together share batches.
    """
    if not all(map(find_spec, _NEEDED)):
        raise NclsError(
            "serve needs the extra of that name; install it with pip install 'ncls-cli[serve]'"
        )
    from ncls_cli.serving import access, app, gate, listening

    key = os.environ.get("NCLS_SERVER_KEY", "").strip()
    require(key.isascii(), "$NCLS_SERVER_KEY must be ASCII, because it is sent in a header")
    with listening.bind(host, port, bool(key)) as bound:
        models = open_models(method.models, runtime, service)
        resident = Resident(SummaryStep(models, method, make_job(asked), length, field))
        resident.warm_up()
        if is_public := listening.is_public(bound):
            names += (host, socket.gethostname())
        rules = access.AccessRules(key, {name.lower() for name in names}, is_public)
        routes = app.Routes(resident, rules, gate.Limits(max_body, max_requests), merge, encoding)
        signal.signal(signal.SIGTERM, lambda _number, _frame: sys.exit(0))
        listening.serve(routes.as_app(), bound)
