"""What every request passes before its route: the access rules, and the limits on the work."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from fastapi import HTTPException
from fastapi.datastructures import Headers
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ncls_cli.serving.access import AccessRules
from ncls_cli.sharing import log_internal_error

_LARGEST_BODIES_HELD = 8
_SILENT_SECONDS = 30  # in the middle of a body


@dataclass(frozen=True)
class Limits:
    max_body: int  # MiB
    max_requests: int  # that are running or waiting

    @property
    def body_bytes(self) -> int:
        return self.max_body * 2**20


def refusal(error: HTTPException) -> JSONResponse:
    # A message may quote a lone surrogate, which has no UTF-8.
    message = str(error.detail).encode("utf-8", "replace").decode()
    return JSONResponse({"error": message}, error.status_code, error.headers)


class Gate:
    """ASGI middleware. It reads a whole body first, so that it then hears if the client leaves."""

    def __init__(self, app: ASGIApp, rules: AccessRules, limits: Limits) -> None:
        self._app, self._rules, self._limits = app, rules, limits
        self._requests = self._bytes_held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        try:
            self._rules.check(scope["method"], headers)
            if scope["method"] == "POST":
                await self._admit(int(headers.get("content-length", 0)), scope, receive, send)
            else:
                await self._app(scope, receive, send)
        except HTTPException as error:
            await refusal(error)(scope, receive, send)
        except Exception as error:
            await refusal(HTTPException(500, log_internal_error(error)))(scope, receive, send)

    async def _admit(self, stated_size: int, scope: Scope, receive: Receive, send: Send) -> None:
        self._check_size(stated_size, stated_size)
        if self._requests >= self._limits.max_requests:
            raise _busy()
        self._requests += 1
        body = bytearray()
        try:
            while (message := await _next_part(receive))["type"] == "http.request":
                part = message.get("body", b"")
                self._check_size(len(body) + len(part), len(part))
                body += part
                self._bytes_held += len(part)
                if not message.get("more_body"):
                    await self._run_while_wanted(body, scope, receive, send)
                    break
        finally:
            self._requests -= 1
            self._bytes_held -= len(body)

    def _check_size(self, size: int, added: int) -> None:
        if size > self._limits.body_bytes:
            raise HTTPException(413, f"the request is over {self._limits.max_body} MiB")
        if self._bytes_held + added > _LARGEST_BODIES_HELD * self._limits.body_bytes:
            raise _busy()

    async def _run_while_wanted(
        self, body: bytearray, scope: Scope, receive: Receive, send: Send
    ) -> None:
        async def whole_body() -> Message:
            return {"type": "http.request", "body": bytes(body)}

        working = asyncio.ensure_future(self._app(scope, whole_body, send))
        leaving = asyncio.ensure_future(receive())  # all that can still come is the disconnection
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            working.cancel()
        with suppress(asyncio.CancelledError):
            await working


async def _next_part(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(_SILENT_SECONDS):
            return await receive()
    except TimeoutError:
        raise HTTPException(408, "the rest of the request did not come") from None


def _busy() -> HTTPException:
    return HTTPException(429, "the server is busy; try again soon", {"retry-after": "1"})
