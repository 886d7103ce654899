"""Any endpoint that speaks OpenAI's Chat Completions."""

import logging
import re
import threading
from typing import Any

from ncls_cli.backends.instructions import (
    BadReply,
    Messages,
    TooLong,
    answer_in,
    messages_for,
)
from ncls_cli.backends.routing import Route
from ncls_cli.backends.services.access import openai_access
from ncls_cli.backends.services.http import Endpoint, Reply
from ncls_cli.backends.services.pool import Service
from ncls_cli.backends.services.truncation import lengthened, may_be_truncated
from ncls_cli.backends.settings import Connection
from ncls_cli.checking.refusals import is_refusal
from ncls_cli.errors import require

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 600.0  # a local server may have to load its model, and then work on a CPU
# Servers keep inventing reasons for giving up, so only the names of a normal stop are listed.
_FINISHED = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_SPENT = re.compile("insufficient_quota|credit_balance_exhausted|(?:spend|usage)_limit_exceeded")
_REPLY_LIMITS = {"max_tokens", "max_completion_tokens"}
_SERVER_SWITCHES = {"thinking", "reasoning_effort", "enable_thinking", "chat_template_kwargs"}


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
        # No temperature is sent, because reasoning models refuse any but their own.
        self._fields = {"model": model, **connection.request}
        access = openai_access(connection)
        self._is_plain_http = access.url.startswith("http:")
        headers = {"authorization": f"Bearer {access.key}"} if access.key else {}
        timeout = connection.timeout or _TIMEOUT_SECONDS
        self._endpoint = Endpoint(
            self.name, access, headers, timeout, connection.retries, _may_retry
        )
        self._counting = threading.Lock()
        self._truncated_to: set[int] = set()  # the prompt sizes that cut prompts have shown
        self._knows_of_reasoning = bool(_SERVER_SWITCHES & connection.request.keys())

    def answer(self, texts: list[str], route: Route) -> list[str]:
        (text,) = texts
        messages = messages_for(text, route)
        try:
            reply = self._ask(messages)
            if self._was_truncated(messages, reply):
                raise TooLong(f"read only {_token_counts(reply)[0]} tokens of the prompt")
            choice = reply["choices"][0]
            message = choice["message"]
            self._warn_of_reasoning(message)
            if choice.get("finish_reason") not in _FINISHED:
                raise self._cut_off(choice["finish_reason"], reply)
            answer = answer_in(self._endpoint.cleaned(message["content"] or "", text), text, route)
            if message.get("refusal") or is_refusal(answer, text):
                raise BadReply(f"refused to {'translate' if route.translates else 'answer'}")
        except (AttributeError, LookupError, TypeError):
            raise BadReply("sent a reply with no message") from None
        if route.job.by_segment and "\n" in answer:
            first = answer.partition("\n")[0][:60]
            raise BadReply(f'sent several lines, starting "{first}" (see --prompt)')
        return [answer]

    def _ask(self, messages: Messages, **fields: object) -> Any:
        reply = self._endpoint.post({**self._fields, "messages": messages, **fields})
        read, written = _token_counts(reply)
        with self._counting:  # a reply that is of no use is paid for too
            self.usage = self.usage[0] + read, self.usage[1] + written
        return reply

    def _was_truncated(self, messages: Messages, reply: Any) -> bool:
        """A server that has cut a prompt counts no more tokens when the prompt is made longer."""
        read = _token_counts(reply)[0]
        if read in self._truncated_to:
            return True
        is_self_hosted = self._is_plain_http or reply.get("system_fingerprint") == "fp_ollama"
        if not may_be_truncated(messages, read, is_self_hosted):
            return False
        try:
            longer = self._ask(lengthened(messages), max_tokens=1)
        except BadReply:  # this server refuses what is too long, so it has cut nothing
            return False
        if not 0 < _token_counts(longer)[0] <= read:
            return False
        self._truncated_to.add(read)
        return True

    def _cut_off(self, reason: object, reply: Any) -> BadReply:
        fault = f"sent a reply that was cut off ({self._endpoint.cleaned(str(reason), '')[:40]})"
        read, written = _token_counts(reply)
        # llama.cpp and vLLM stop when the prompt and the reply together fill the window.
        if reason == "length" and read > written and not _REPLY_LIMITS & self._fields.keys():
            return TooLong(fault)
        return BadReply(fault)

    def _warn_of_reasoning(self, message: dict[str, Any]) -> None:
        reasons = message.get("reasoning_content") or message.get("reasoning")
        if reasons and not self._knows_of_reasoning:
            self._knows_of_reasoning = True
            log.warning(
                "%s spends time and tokens on reasoning. To turn that off, add --request with "
                """'thinking={"type": "disabled"}' for DeepSeek, 'reasoning_effort="none"' for """
                "Ollama, enable_thinking=false for Alibaba Cloud, or "
                """'chat_template_kwargs={"enable_thinking": false}' for vLLM and llama.cpp""",
                self.name,
            )


def _token_counts(reply: Any) -> tuple[int, int]:
    """Of the prompt and the completion. Both are 0 where the server does not say."""
    usage = reply.get("usage") or {}
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens", 0)
    return (read, written) if isinstance(read, int) and isinstance(written, int) else (0, 0)


def _may_retry(reply: Reply) -> bool:
    """Waiting does not fix a 429 for a spent budget. Qwen uses the same code for its rate limit."""
    spent = _SPENT.search(reply.text) and "#token-limit" not in reply.text
    return reply.is_transient and not spent
