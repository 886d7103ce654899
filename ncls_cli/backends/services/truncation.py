"""Signs that a server has cut a prompt to its window without saying so, as Ollama does.

We do not have its tokenizer, so its count of the prompt's tokens can only raise a doubt. A second
request, with a longer prompt, settles it.
"""

import re

from ncls_cli.backends.instructions import Messages

_SMALLEST_WINDOW = 128  # tokens; a smaller one would not hold our instruction and a text
# Windows are round numbers. Versions of Ollama keep all of one, one token less, or half and two.
_WINDOW_STEPS, _OFFSETS = (256, 100), (0, -1, 2)
_MOST_BYTES_A_TOKEN = 7  # English takes 4 to 6, and Chinese at most about 5
_PADDING = "\n" + "0 1 2 3 4 5 6 7 8 9 " * 2
_SPACES = re.compile(r"\s+")


def may_be_truncated(messages: Messages, counted: int, is_self_hosted: bool) -> bool:
    """Whether the server's count is too small for the prompt, or looks like a window's size.

    One whole prompt in 25 has a round count, so that sign is ignored where requests cost money.
    """
    prompt = _SPACES.sub(" ", " ".join(message["content"] for message in messages))
    size = len(prompt.encode())
    if not _SMALLEST_WINDOW <= counted < size:
        return False
    if counted * _MOST_BYTES_A_TOKEN < size:
        return True
    is_round = any((counted - offset) % step == 0 for step in _WINDOW_STEPS for offset in _OFFSETS)
    return is_self_hosted and is_round


def lengthened(messages: Messages) -> Messages:
    """The addition comes last, so that the server can reuse its work on the rest."""
    *earlier, last = messages
    return [*earlier, {**last, "content": last["content"] + _PADDING}]
