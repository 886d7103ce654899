"""The server's socket and its log."""

import ipaddress
import logging
import socket

import uvicorn
from starlette.types import ASGIApp

from ncls_cli.errors import NclsError, require

log = logging.getLogger(__name__)

# These never quote a text or the name of an upload. What any other logs is left out.
_SAFE_TO_LOG = tuple(
    f"ncls_cli.{name}"
    for name in ("serving", "sharing", "model.", "engines.", "backends.models", "backends.loading")
)


def bind(host: str, port: int, has_key: bool) -> socket.socket:
    """Take the port now, so that a clash is known before the models load. Nobody is let in yet."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        require(
            has_key or ipaddress.ip_address(address[0]).is_loopback,
            f"other machines could reach --host {host}, so set $NCLS_SERVER_KEY to a secret, "
            "which clients must then send as a bearer token",
        )
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise NclsError(f"cannot listen on {host}, port {port}: {cause}") from None
    return bound


def is_public(bound: socket.socket) -> bool:
    return not ipaddress.ip_address(bound.getsockname()[0]).is_loopback


def serve(app: ASGIApp, bound: socket.socket) -> None:
    """Answer until SIGTERM or Ctrl-C. uvicorn finishes what is running, and raises it again."""
    for handler in logging.getLogger("ncls_cli").handlers:
        handler.addFilter(_keep_texts_out)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    bound.listen()
    host, port = bound.getsockname()[:2]
    log.info("listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    config = uvicorn.Config(
        app, interface="asgi3", ws="none", lifespan="off", log_config=None, access_log=False
    )
    uvicorn.Server(config).run([bound])


def _keep_texts_out(record: logging.LogRecord) -> bool:
    if record.name == "ncls_cli.backends.services.http":  # a service's error may quote the request
        record.msg, record.args = "a request to the service failed, and will be tried again", ()
        return True
    return record.name.startswith(_SAFE_TO_LOG)
