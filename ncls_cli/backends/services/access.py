"""Where a service's requests go, with which key, and through which proxy."""

import ipaddress
import os
import re
from typing import NamedTuple

import httpx

from ncls_cli.backends.settings import Connection
from ncls_cli.errors import BadSetting, NclsError, require

OPENAI_URL = "https://api.openai.com/v1"
_OPENAI_PATH = "/chat/completions"
_GOOGLE_URL, _GOOGLE_PATH = "https://translation.googleapis.com", "/language/translate/v2"
_CONNECT_SECONDS = 20.0


class Access(NamedTuple):
    url: str
    key: str
    advice: str = ""  # for the user, if the service refuses the key


def openai_access(connection: Connection) -> Access:
    """$OPENAI_API_KEY goes only to its own server: OpenAI, or the one in $OPENAI_BASE_URL."""
    home = _endpoint(openai_home(), _OPENAI_PATH, "$OPENAI_BASE_URL")
    url = _endpoint(connection.base_url, _OPENAI_PATH) if connection.base_url else home
    if connection.api_key is not None:
        return Access(url, _checked_key(connection.api_key, "api_key"))
    if connection.base_url and (key := _read_key("NCLS_API_KEY")):
        return Access(url, key, "the key came from $NCLS_API_KEY")
    if url != home:
        advice = (
            "no key was sent; put this server's key in $NCLS_API_KEY, because $OPENAI_API_KEY "
            "goes only to OpenAI or to $OPENAI_BASE_URL"
        )
        return Access(url, "", advice)
    if key := _read_key("OPENAI_API_KEY"):
        return Access(url, key, "the key came from $OPENAI_API_KEY")
    advice = "set $OPENAI_API_KEY to your API key"
    if url == OPENAI_URL + _OPENAI_PATH:
        raise NclsError(advice)
    return Access(url, "", advice)


def openai_home() -> str:
    """The server of openai:MODEL where no --base-url is given."""
    return os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL


def google_access(connection: Connection) -> Access:
    """Only Google serves this API, so a --base-url is a way to reach it, and needs its key."""
    url = _endpoint(connection.base_url or _GOOGLE_URL, _GOOGLE_PATH)
    if connection.api_key is not None:
        return Access(url, _checked_key(connection.api_key, "api_key"))
    if connection.base_url and (key := _read_key("NCLS_API_KEY")):
        return Access(url, key, "the key came from $NCLS_API_KEY")
    if key := _read_key("GOOGLE_API_KEY"):
        return Access(url, key)
    raise NclsError("set $GOOGLE_API_KEY to your API key")


def open_client(url: str, headers: dict[str, str], timeout: float) -> httpx.Client:
    """It follows the environment's proxy settings, unless the server is on this machine."""
    limits = httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS))
    if is_loopback(httpx.URL(url).host):
        # With a transport of its own, a client does not look for proxies.
        return httpx.Client(headers=headers, timeout=limits, transport=httpx.HTTPTransport())
    try:
        return httpx.Client(headers=headers, timeout=limits)
    except (ImportError, ValueError, httpx.InvalidURL):  # its message may quote a password
        raise NclsError(
            "the proxy settings cannot be used; $https_proxy, $http_proxy and $all_proxy must "
            "start with http://, https://, socks5:// or socks5h://, and $no_proxy must list hosts"
        ) from None


def is_loopback(host: str) -> bool:
    host = host.removesuffix(".")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified  # servers print http://0.0.0.0:8000


def _endpoint(base_url: str, path: str, origin: str = "--base-url") -> str:
    """Add the path to an address, which may have it already, and a query, as Azure's does."""
    require(bool(re.match(r"https?://[^\s/]\S*$", base_url)), f"{origin} must be an http(s) URL")
    try:
        httpx.URL(base_url)
    except httpx.InvalidURL:
        raise BadSetting(f"{origin} is not a valid URL") from None
    address, mark, query = base_url.partition("?")
    return address.rstrip("/").removesuffix(path) + path + mark + query


def _read_key(variable: str) -> str:
    return _checked_key(os.environ.get(variable, ""), f"${variable}")


def _checked_key(key: str, origin: str) -> str:
    """A header must be able to hold it."""
    if not re.fullmatch("[!-~]*", key.strip()):
        raise NclsError(
            f"{origin} contains a space or another character that is not valid in an API key"
        )
    return key.strip()
