"""POSTing JSON with time-outs, back-off and Retry-After, and the key kept out of messages."""

import json
import logging
import math
import random
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

import httpx
from socksio import SOCKSError

from ncls_cli.backends.instructions import BadReply, Rejected, TooLong, Unanswered
from ncls_cli.backends.services.access import Access, open_client
from ncls_cli.errors import NclsError
from ncls_cli.lines import without_escapes

log = logging.getLogger(__name__)

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 1.0, 60.0
_LONGEST_RETRY_AFTER_SECONDS = 3600
_MAX_REPLY_BYTES = 16 * 2**20
_UNREACHED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError)
# How OpenAI, DeepSeek, Qwen, llama.cpp and vLLM reject a single text. Others may still succeed.
_FILTERED = re.compile(
    "content_filter|content_policy_violation|invalid_prompt|content exists risk"
    "|data_?inspection_?failed",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    "context_length_exceeded|range of input length|exceed_context_size_error"
    "|context (?:length|size|window)|maximum (?:input|model) length|prompt is too long",
    re.IGNORECASE,
)
_ABOUT_THE_KEY = re.compile("api.key", re.IGNORECASE)  # Google refuses one with 400


class Reply(NamedTuple):
    status: int
    text: str
    retry_after: str

    @property
    def is_transient(self) -> bool:
        return self.status in (408, 429) or self.status >= 500

    @property
    def says_too_long(self) -> bool:
        if self.status == 429:  # one request is over OpenAI's limit for a minute, so it never fits
            return self.message.startswith("Request too large")
        if self.status in (400, 422):
            return bool(_TOO_LONG.search(self.text))
        return self.status == 413

    @property
    def message(self) -> str:
        try:
            body = json.loads(self.text)
            return str(body.get("error", body)["message"])  # older vLLM has no "error"
        except (AttributeError, ValueError, LookupError, TypeError, RecursionError):
            return self.text or httpx.codes.get_reason_phrase(self.status)


class _TransientFault(Exception):
    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Endpoint:
    def __init__(
        self,
        name: str,
        access: Access,
        headers: dict[str, str],
        timeout: float,
        retries: int,
        may_retry: Callable[[Reply], bool],
    ) -> None:
        self._name, self._url, self._key, self._key_advice = name, *access
        self._timeout, self._retries, self._may_retry = timeout, retries, may_retry
        self._client = open_client(self._url, headers, timeout)
        self._not_before = 0.0  # shared, because Retry-After applies to every worker

    def post(self, body: dict[str, Any]) -> Any:
        """Send a request and return its reply as JSON, trying again after a transient fault."""
        for attempt in range(self._retries + 1):
            while (wait := self._not_before - time.monotonic()) > 0:
                time.sleep(wait)
            try:
                return self._try_once(body)
            except _TransientFault as fault:
                if attempt == self._retries:
                    message = f"{fault} (tries: {attempt + 1})"
                    if isinstance(fault.__context__, _UNREACHED):
                        raise NclsError(f"{self._name} {message}") from None
                    raise Unanswered(message) from None
                self._back_off(fault, attempt)

    def cleaned(self, text: str, sent: str) -> str:
        """Remove escapes and the key from a reply, unless the key is a word such as "ollama"."""
        text = without_escapes(text)
        is_word = self._key.isalpha() and len(self._key) < 12
        return text if is_word or len(self._key) < 5 or self._key in sent else self._blanked(text)

    def _try_once(self, body: dict[str, Any]) -> Any:
        try:
            reply = self._send(body)
            if reply.status < 300:
                return json.loads(reply.text)
        except (httpx.ReadTimeout, httpx.WriteTimeout, TimeoutError):
            raise _TransientFault(f"timed out after {self._timeout:g} s (see --timeout)") from None
        except (httpx.HTTPError, SOCKSError) as error:
            fault = f"could not be reached, or dropped the connection ({self._quoted(str(error))})"
            raise _TransientFault(fault) from None
        except (ValueError, RecursionError):
            raise _TransientFault("sent a reply that is not valid JSON") from None
        fault = f"answered {reply.status}: {self._quoted(reply.message)}"
        if reply.status == 404:
            fault += f" (at {self._quoted(httpx.URL(self._url).path)}; is --base-url right?)"
        if reply.status in (401, 403) and self._key_advice:
            fault += f" ({self._key_advice})"
        if reply.says_too_long:
            raise TooLong(fault)
        if reply.status == 400 and _FILTERED.search(reply.text):
            raise BadReply(fault)
        if reply.status in (400, 422) and not _ABOUT_THE_KEY.search(reply.message):
            raise Rejected(fault)
        retry_after = _retry_after(reply.retry_after)
        if not self._may_retry(reply) or (retry_after or 0) > _LONGEST_RETRY_AFTER_SECONDS:
            raise NclsError(f"{self._name} {fault}")
        raise _TransientFault(fault, retry_after)

    def _send(self, body: dict[str, Any]) -> Reply:
        """httpx limits each wait, and a server that sends a byte now and then never meets that."""
        deadline, result = time.monotonic() + self._timeout, Future[Reply]()

        def receive() -> None:
            try:
                with self._client.stream("POST", self._url, json=body) as response:
                    content = bytearray()
                    for piece in response.iter_bytes():
                        content += piece
                        if time.monotonic() > deadline:
                            raise TimeoutError
                        if len(content) > _MAX_REPLY_BYTES:
                            raise BadReply(f"sent a reply of over {_MAX_REPLY_BYTES >> 20} MiB")
                text = content.decode("utf-8-sig", "strict" if response.is_success else "replace")
                asked = response.headers.get("retry-after", "")
                result.set_result(Reply(response.status_code, text, asked))
            except Exception as error:  # raised again in the caller's thread
                result.set_exception(error)

        threading.Thread(target=receive, daemon=True).start()
        return result.result(self._timeout)

    def _back_off(self, fault: _TransientFault, attempt: int) -> None:
        usual = min(_FIRST_WAIT_SECONDS * 2**attempt, _LONGEST_WAIT_SECONDS)
        wait = usual * random.uniform(0.5, 1) if fault.retry_after is None else fault.retry_after
        log.warning("%s %s; trying again in %.1f s", self._name, fault, wait)
        if fault.retry_after is None:
            time.sleep(wait)
        else:
            self._not_before = max(self._not_before, time.monotonic() + wait)

    def _quoted(self, text: str) -> str:
        """Some services quote the key that they refuse."""
        return " ".join(self._blanked(without_escapes(text)).split())[:200]

    def _blanked(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _retry_after(value: str) -> float | None:
    """RFC 9110 allows a number of seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return math.inf
