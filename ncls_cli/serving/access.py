"""Who may use the server: by which name, from which page, and with which key."""

import hmac
import ipaddress
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.datastructures import Headers

from ncls_cli.backends.services.access import is_loopback


@dataclass(frozen=True)
class AccessRules:
    """A page of another site can make a browser call us, even under that site's own name."""

    key: str = field(default="", repr=False)
    names: Collection[str] = ()  # by which it is reached, apart from those of loopback
    is_public: bool = False  # then any IP address may be its own

    def check(self, method: str, headers: Headers) -> None:
        """Raise HTTPException unless the request may go on. A GET shows nothing of anyone's."""
        host = headers.get("host", "")
        if not self._is_ours(_name_in(f"//{host}")):
            raise HTTPException(403, "this Host is not the server's; add it with --allow-host")
        origin = headers.get("origin")
        is_foreign = origin not in (None, f"http://{host}", f"https://{host}")
        if is_foreign and _name_in(origin or "") not in self.names:  # a proxy may change the Host
            raise HTTPException(403, "requests from another site's Origin are refused")
        if self.key and method not in ("GET", "HEAD"):
            scheme, _, token = headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(token.strip().encode(), self.key.encode())
            if scheme.lower() != "bearer" or not is_right:
                message = "the key is missing or wrong; send it as a bearer token"
                raise HTTPException(401, message, {"www-authenticate": "Bearer"})

    def _is_ours(self, name: str) -> bool:
        return is_loopback(name) or name in self.names or (self.is_public and _is_address(name))


def _name_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
