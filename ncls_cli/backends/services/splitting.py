"""A text that a service cannot read whole is sent in parts."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace

from ncls_cli.backends.instructions import BadReply, TooLong
from ncls_cli.backends.parts import cut_into_parts
from ncls_cli.backends.routing import ANY_TASK, Route, find_route
from ncls_cli.text.direction import Direction
from ncls_cli.text.script import tidy_spaces

log = logging.getLogger(__name__)

_SHORTEST_SPLIT = 64  # tokens; if so little is too long, the text is not what fills the window
_PART_SHARE = 0.6  # over a half, so that cutting at sentences leaves no third part
_SHRINKING = 0.8  # a round of merging that leaves more than this would never end


def estimate_tokens(text: str) -> int:
    """One for a Chinese character, and one for three Latin letters."""
    return math.ceil(len(text.encode("utf-8", "replace")) / 3)


class Splitter:
    def __init__(self, name: str, ask: Callable[[str, Route], str], context: int | None) -> None:
        """`ask` raises TooLong. `context` is the most tokens to send, where the user has said."""
        self._name, self._ask = name, ask
        self._context = context
        self._shortest_refused = math.inf  # so that each long text does not waste a request

    def answer(self, text: str, route: Route) -> str:
        """The translations of the parts are joined, and their summaries are summarized."""
        answers = self._answer_parts(text, route)
        if len(answers) == 1:
            return answers[0]
        if route.translates:
            return tidy_spaces(" ".join(answers))
        joined = "\n".join(answers)
        if estimate_tokens(joined) > _SHRINKING * estimate_tokens(text):
            raise BadReply("cannot read the text whole, and did not shorten its parts")
        job = replace(route.job, task="ms", direction=Direction(route.target, route.target))
        merging = find_route(ANY_TASK, job)
        assert merging, "an LLM does any task"
        return self.answer(joined, merging)

    def _answer_parts(self, text: str, route: Route) -> list[str]:
        size = estimate_tokens(text)
        most = int(size * _PART_SHARE)
        if self._context and size > self._context:
            most = self._context
        elif size < self._shortest_refused:
            try:
                return [self._ask(text, route)]
            except TooLong as error:
                if size < _SHORTEST_SPLIT:
                    raise TooLong(f"{error}; give the server a larger context window") from None
                self._note_refusal(size, error)
        parts = cut_into_parts(text, estimate_tokens, most)
        if len(parts) == 1:
            return [self._ask(parts[0], route)]
        return [answer for part in parts for answer in self._answer_parts(part, route)]

    def _note_refusal(self, size: int, error: TooLong) -> None:
        if self._shortest_refused == math.inf:
            log.warning("%s %s, so long texts are sent in smaller parts", self._name, error)
        self._shortest_refused = min(self._shortest_refused, size)
