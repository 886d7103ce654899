"""Joining hard-wrapped lines, as in an e-mail or in text copied from a PDF."""

import re
from functools import cache
from typing import Any

from ncls_cli.text.script import has_han, length_in_words, tidy_spaces

_PARAGRAPH_BREAK = re.compile(r"\n(?:[^\S\n]*+\n)++|\n(?=\u3000)")  # Chinese indents a paragraph
_LINE_END = r"[^\S\n]*+\n[^\S\n]*+"
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w++)([-\u2010\u00ad]){_LINE_END}(?=(\w*+))")
_WORD = re.compile(r"\w++(?:-\w++)*+")
_WRAPPED_SENTENCE = re.compile(r"[a-z,] *+\n *+[a-z]|[\u4e00-\u9fff，]\n[\u4e00-\u9fff]")
_CODE_SIGN = re.compile(
    r"[{}<>=\\|_#]|;$|\w\(|\w\.[a-z]\w|(?<!\S)(?:--?[a-z]|\$ |\.?/\w)", re.MULTILINE
)
_SENTENCE_MARK = re.compile(r"[。！？，]|\w[.!?,](?!\S)")


def looks_like_prose(text: str) -> bool:
    """Whether text that is set as code, by an indent or in <pre>, is in fact sentences."""
    words, signs = length_in_words(text), len(_CODE_SIGN.findall(text))
    if _SENTENCE_MARK.search(text):
        return 8 * signs < words
    return not signs and (words > 5 or has_han(text))


def looks_like_code(text: str) -> bool:
    """Whether text has the signs of a program or a command, and few words between them."""
    return _CODE_SIGN.search(text) is not None and not looks_like_prose(text)


def unwrap_prose(text: str) -> str:
    """Join the lines of each paragraph only if they were wrapped."""
    return unwrap(text) if looks_wrapped(text) else text


def looks_wrapped(text: str) -> bool:
    """Whether many of the text's lines end in the middle of a sentence."""
    return len(_WRAPPED_SENTENCE.findall(text)) > max(2, text.count("\n") / 4)


def unwrap(text: str) -> str:
    """Join the lines of each paragraph, and mend the words that a hyphen broke."""
    paragraphs = _PARAGRAPH_BREAK.split(text)
    own_words = set(_WORD.findall(text.lower())) if _BROKEN_WORD.search(text) else set()

    def mend(match: re.Match[str]) -> str:
        head, hyphen, tail = match.groups()
        return head if hyphen == "\u00ad" or _is_one_word(head, tail, own_words) else head + hyphen

    lines = (tidy_spaces(_BROKEN_WORD.sub(mend, paragraph)) for paragraph in paragraphs)
    return "\n".join(line for line in lines if line)


def _is_one_word(head: str, tail: str, own_words: set[str]) -> bool:
    """distri-bution is, and well-known is not. The text's own spelling decides where it has one."""
    same_case = head.isupper() == tail.isupper() and not tail.istitle()
    if not (head.isalpha() and tail.isalpha() and same_case):
        return False
    head, tail = head.lower(), tail.lower()
    if f"{head}-{tail}" in own_words or head + tail in own_words:
        return f"{head}-{tail}" not in own_words
    known = _english_words()
    return head + tail in known or not (head in known and tail in known)


@cache
def _english_words() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker()
