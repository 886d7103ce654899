"""Spans that are neither translated nor counted as words: addresses, code, times and emoji."""

import re

_EMOJI = "\u2600-\u27bf\u2b50\u2b55\u231a\u231b\u23e9-\u23fa\U0001f000-\U0001faff"
_TIME = r"(?:\d{1,2}:)?\d\d:\d\d[,.]\d{3}"
# Letters of other alphabets may be part of an address. Chinese after one is the sentence's.
_IN_URL = r"[!#-'*-;=?-Z^_a-z~\u00c0-\u052f]"

# The look-behinds and possessive quantifiers keep these linear.
_ADDRESS = (
    rf"(?<![A-Za-z0-9])(?:(?:https?|ftp|file)://|www\.)(?:{_IN_URL}|\({_IN_URL}*+\))+(?<![.,;:!?'*_])"
    r"|(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++"
)
# A tokenised text opens a quotation with `` or `, and then a space.
# A backtick in a word, or in `90s and `em, was typed for an apostrophe.
_CODE = (
    r"(?<![`A-Za-z\d])(?P<ticks>`{1,3}+)(?![\s`]|(?:\d0s|em|til|tis|cause)[ ,.])"
    r"(?:(?!(?P=ticks)|'')[^\n]){1,400}+(?<!\s)(?P=ticks)(?!`)"
)

ADDRESS = re.compile(_ADDRESS)
TIME_LINE = re.compile(rf"{_TIME} +--> +{_TIME}(?: +\w+:\S+)*+")
SUBTITLE_CODE = re.compile(r"\{\\[^{}\n]{1,200}\}")  # such as {\fnArial}
EMOJI = re.compile(
    rf"(?:[#*0-9]\ufe0f?\u20e3|[\u00a9-\u3299]\ufe0f|[{_EMOJI}][\ufe0f\u200d\U000e0020-\U000e007f]*+)++"
)
VERBATIM = re.compile(f"{_CODE}|{_ADDRESS}|{TIME_LINE.pattern}|{EMOJI.pattern}")

_SIGNS = re.compile(r"://|www\.|[@`]")


def without_addresses(text: str) -> str:
    """Without URLs, e-mail addresses or code, which would mislead checks of language and facts."""
    if "{\\" in text:
        text = SUBTITLE_CODE.sub(" ", text)
    return VERBATIM.sub(" ", text) if _SIGNS.search(text) else text
