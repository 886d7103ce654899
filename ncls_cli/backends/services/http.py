"""POSTing JSON with time-outs, back-off and Retry-After, and the key kept out of messages."""

import logging
import os
import random
import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from ncls_cli.backends.services.pool import BadReply
from ncls_cli.backends.settings import Connection
from ncls_cli.errors import NclsError, require

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60.0
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 1.0, 60.0
_LONGEST_RETRY_AFTER_SECONDS = 3600
_OF_ONE_TEXT = ("content_filter", "context_length_exceeded")  # other texts may still pass


def read_key(variable: str, required: bool) -> str:
    key = os.environ.get(variable, "").strip()
    if required and not key:
        raise NclsError(f"set ${variable} to your API key")
    if not re.fullmatch("[!-~]*", key):
        raise NclsError(f"${variable} holds a character that no API key has")
    return key


def with_path(base_url: str, path: str) -> str:
    """The address may have the path already, and a query, as Azure's does."""
    address, mark, query = base_url.partition("?")
    return address.rstrip("/").removesuffix(path) + path + mark + query


def is_transient(response: httpx.Response) -> bool:
    return response.status_code in (408, 429) or response.status_code >= 500


class Endpoint:
    def __init__(
        self,
        name: str,
        url: str,
        headers: dict[str, str],
        key: str,
        connection: Connection,
        may_retry: Callable[[httpx.Response], bool],
    ) -> None:
        require(bool(re.match(r"https?://[^\s/]\S*$", url)), "--base-url must be an http(s) URL")
        self._name, self._url, self._key = name, url, key
        self._retries, self._may_retry = connection.retries, may_retry
        self._client = httpx.Client(
            headers=headers,
            timeout=connection.timeout or _TIMEOUT_SECONDS,
            limits=httpx.Limits(max_connections=connection.jobs),
        )
        self._not_before = 0.0  # shared, because Retry-After speaks to every worker

    def post(self, body: dict[str, Any]) -> Any:
        for attempt in range(self._retries + 1):
            while (wait := self._not_before - time.monotonic()) > 0:
                time.sleep(wait)
            asked = None
            try:
                response = self._client.post(self._url, json=body)
                if response.is_success:
                    return response.json()
            except httpx.InvalidURL:
                raise NclsError("--base-url is not a valid URL") from None
            except httpx.TimeoutException:
                fault = "timed out"
            except httpx.HTTPError as error:
                fault = f"could not be reached, or broke off ({self._safe(str(error))})"
            except ValueError:
                fault = "sent a reply that is not whole JSON"
            else:
                fault = f"answered {response.status_code}: {self._safe(_message(response))}"
                if response.status_code == 404:
                    fault += f" (at {self._safe(response.url.path)}; is --base-url right?)"
                if response.status_code == 400 and _error(response, "code") in _OF_ONE_TEXT:
                    raise BadReply(fault)
                asked = _retry_after(response.headers.get("retry-after", ""))
                if not self._may_retry(response) or (asked or 0) > _LONGEST_RETRY_AFTER_SECONDS:
                    raise NclsError(f"{self._name} {fault}")
            if attempt < self._retries:
                self._back_off(fault, attempt, asked)
        raise NclsError(f"{self._name} {fault} (tries: {self._retries + 1})")

    def _back_off(self, fault: str, attempt: int, asked: float | None) -> None:
        usual = min(_FIRST_WAIT_SECONDS * 2**attempt, _LONGEST_WAIT_SECONDS) * random.uniform(
            0.5, 1
        )
        wait = usual if asked is None else asked
        log.warning("%s %s; trying again in %.1f s", self._name, fault, wait)
        if asked is None:
            time.sleep(wait)
        else:
            self._not_before = max(self._not_before, time.monotonic() + wait)

    def _safe(self, text: str) -> str:
        """Some services quote the key that they refuse."""
        text = text.replace(self._key, "[key]") if self._key else text
        return " ".join(text.split())[:200]


def _message(response: httpx.Response) -> str:
    return _error(response, "message") or response.text or response.reason_phrase


def _error(response: httpx.Response, key: str) -> str:
    try:
        return str(response.json()["error"][key])
    except (ValueError, LookupError, TypeError):
        return ""


def _retry_after(value: str) -> float | None:
    """RFC 9110 allows a number of seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
