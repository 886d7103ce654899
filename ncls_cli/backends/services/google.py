"""Google Cloud Translation, Basic edition (v2)."""

import httpx

from ncls_cli.backends.request import Request
from ncls_cli.backends.services.http import Endpoint, is_transient, read_key, with_path
from ncls_cli.backends.services.pool import BadReply
from ncls_cli.text.languages import base_language, is_traditional

_BASE_URL = "https://translation.googleapis.com"
_PATH = "/language/translate/v2"
_MAX_TEXT_BYTES = 90_000  # a request may have 100K


class Google:
    name = "google"
    max_texts = 128
    max_characters = 5000  # what Google recommends

    def __init__(self, request: Request) -> None:
        key = read_key("GOOGLE_API_KEY", required=True)
        url = with_path(request.base_url or _BASE_URL, _PATH)
        # In a header, the key stays out of URLs and so out of logs.
        self._endpoint = Endpoint(self.name, url, {"x-goog-api-key": key}, key, request, _may_retry)
        source, target = request.direction()
        # The default format is HTML, which would escape the reply and eat a text's <tags>.
        self._settings = {"target": _code(target), "format": "text"}
        if source:
            self._settings["source"] = _code(source)

    def translate(self, texts: list[str]) -> list[str]:
        if len(texts[0].encode()) > _MAX_TEXT_BYTES:
            raise BadReply(f"takes no segment over {_MAX_TEXT_BYTES:,} bytes; use ncls segment")
        reply = self._endpoint.post({"q": texts, **self._settings})
        try:
            return [entry["translatedText"].strip() for entry in reply["data"]["translations"]]
        except (AttributeError, LookupError, TypeError):
            raise BadReply("sent a reply with no translations") from None


def _code(language: str) -> str:
    if base_language(language) == "zh":
        return "zh-TW" if is_traditional(language) else "zh-CN"
    return language if "_" not in language else base_language(language)


def _may_retry(response: httpx.Response) -> bool:
    """Both quotas answer 403. That of the minute passes, and that of the day does not."""
    return is_transient(response) or (
        response.status_code == 403 and "rate limit" in response.text.lower()
    )
