"""Google Cloud Translation, Basic edition (v2)."""

from ncls_cli.backends.instructions import BadReply
from ncls_cli.backends.routing import Route
from ncls_cli.backends.services.access import google_access
from ncls_cli.backends.services.http import Endpoint, Reply
from ncls_cli.backends.services.pool import Service
from ncls_cli.backends.settings import Connection
from ncls_cli.text.languages import base_language, is_traditional

_TIMEOUT_SECONDS = 60.0
_MAX_TEXT_BYTES = 90_000  # a request may have 100K


class Google(Service):
    name = "google"
    max_texts = 128
    max_characters = 5000  # what Google recommends

    def __init__(self, connection: Connection) -> None:
        access, timeout = google_access(connection), connection.timeout or _TIMEOUT_SECONDS
        headers = {"x-goog-api-key": access.key}  # there it stays out of URLs, and so out of logs
        self._endpoint = Endpoint(
            self.name, access, headers, timeout, connection.retries, _may_retry
        )
        self._more_fields = connection.request

    def answer(self, texts: list[str], route: Route) -> list[str]:
        if len(texts[0].encode()) > _MAX_TEXT_BYTES:
            raise BadReply(
                f"does not accept segments over {_MAX_TEXT_BYTES:,} bytes; split them with ncls "
                "segment"
            )
        # The default format is HTML, which would escape the reply and eat a text's <tags>.
        body = {"q": texts, "target": _code(route.target), "format": "text"}
        # Google tells other languages apart better than we do.
        if route.source in ("en", "zh") or route.job.direction.source_lang:
            body["source"] = _code(route.source or "")
        reply = self._endpoint.post({**body, **self._more_fields})
        try:
            found = (entry["translatedText"] for entry in reply["data"]["translations"])
            return [self._endpoint.cleaned(text, " ".join(texts)) for text in found]
        except (AttributeError, LookupError, TypeError):
            raise BadReply("sent a reply with no translations") from None


def _code(language: str) -> str:
    if base_language(language) == "zh":
        return "zh-TW" if is_traditional(language) else "zh-CN"
    base = base_language(language)
    return language if language.startswith(f"{base}-") else base


def _may_retry(reply: Reply) -> bool:
    """Both quotas answer 403. Only the per-minute one is worth waiting for."""
    return reply.is_transient or (reply.status == 403 and "rate limit" in reply.text.lower())
