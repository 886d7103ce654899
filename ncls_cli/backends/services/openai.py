"""Any endpoint that speaks OpenAI's Chat Completions."""

import threading
from typing import Any

from ncls_cli.backends.instructions import BadReply, answer_in, is_refusal, messages_for
from ncls_cli.backends.routing import Route
from ncls_cli.backends.services.http import Endpoint, Reply, read_key, with_path
from ncls_cli.backends.services.pool import Service
from ncls_cli.backends.settings import Connection
from ncls_cli.errors import require

_BASE_URL = "https://api.openai.com/v1"
_PATH = "/chat/completions"
# Servers keep inventing reasons for giving up, so only the names of a normal stop are listed.
_FINISHED = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence")


class OpenAI(Service):
    instructed = True
    # One text a request: a model that merged or split lines would shift every one after them.
    max_texts = max_characters = 1

    def __init__(self, model: str, connection: Connection) -> None:
        require(bool(model), "name a model, as in openai:MODEL")
        ours = connection.request.keys() & {"messages", "model"}
        require(not ours, "--request cannot set the model or the messages; use -m and --prompt")
        require(not connection.request.get("stream"), "--request cannot ask for a stream")
        self.name = f"openai:{model}"
        self._model = model
        key = read_key("OPENAI_API_KEY", required=connection.base_url is None)
        url = with_path(connection.base_url or _BASE_URL, _PATH)
        headers = {"authorization": f"Bearer {key}"} if key else {}
        self._endpoint = Endpoint(self.name, url, headers, key, connection, _may_retry)
        self._counting = threading.Lock()

    def answer(self, texts: list[str], route: Route) -> list[str]:
        (text,) = texts
        # No temperature is sent, because reasoning models refuse any but their own.
        reply = self._endpoint.post({"model": self._model, "messages": messages_for(text, route)})
        try:
            self._count(reply.get("usage"))
            choice = reply["choices"][0]
            reason, message = choice.get("finish_reason"), choice["message"]
            if reason not in _FINISHED:
                named = self._endpoint.cleaned(str(reason), "")[:40]
                raise BadReply(f"sent a reply that was cut off ({named})")
            answer = answer_in(self._endpoint.cleaned(message["content"] or "", text), text, route)
            if message.get("refusal") or is_refusal(answer, text):
                raise BadReply(f"refused to {'translate' if route.translates else 'answer'}")
        except (AttributeError, LookupError, TypeError):
            raise BadReply("sent a reply with no message") from None
        if route.job.by_segment and "\n" in answer:
            first = answer.partition("\n")[0][:60]
            raise BadReply(f'sent several lines, starting "{first}" (see --prompt)')
        return [answer]

    def _count(self, usage: Any) -> None:
        """A reply that is of no use is paid for too."""
        counts = [usage.get(f"{key}_tokens") for key in ("prompt", "completion")] if usage else []
        if counts and all(isinstance(count, int) for count in counts):
            with self._counting:
                self.usage = self.usage[0] + counts[0], self.usage[1] + counts[1]


def _may_retry(reply: Reply) -> bool:
    """Waiting does not fix a 429 for a spent budget. Qwen uses the same code for its rate limit."""
    spent = "insufficient_quota" in reply.text and "#token-limit" not in reply.text
    return reply.is_transient and not spent
