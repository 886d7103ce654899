"""Google Cloud Translation, Basic edition (v2)."""

from ncls_cli.backends.instructions import BadReply
from ncls_cli.backends.routing import Route
from ncls_cli.backends.services.http import Endpoint, Reply, read_key, with_path
from ncls_cli.backends.services.pool import Service
from ncls_cli.backends.settings import Connection
from ncls_cli.text.languages import base_language, is_traditional

_BASE_URL = "https://translation.googleapis.com"
_PATH = "/language/translate/v2"
_MAX_TEXT_BYTES = 90_000  # a request may have 100K


class Google(Service):
    name = "google"
    max_texts = 128
    max_characters = 5000  # what Google recommends

    def __init__(self, connection: Connection) -> None:
        key = read_key("GOOGLE_API_KEY", required=True)
        url = with_path(connection.base_url or _BASE_URL, _PATH)
        # In a header, the key stays out of URLs and so out of logs.
        self._endpoint = Endpoint(
            self.name, url, {"x-goog-api-key": key}, key, connection, _may_retry
        )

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
        reply = self._endpoint.post(body)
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
