"""A record's title, and its text without that and whatever else its reader has set apart."""

import re

from ncls_cli.jsonl import Record
from ncls_cli.text.notices import is_greeting
from ncls_cli.text.roles import role_by_wording
from ncls_cli.text.script import length_in_words
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import has_words

_LONGEST_TITLE = 500  # characters; a longer field holds something else
_LONGEST_HEADLINE = 30  # words
_ENDS_IN_A_MARK = re.compile(r"[.。,，;；:：、?？!！][\"'”’]?$")
_ENDS_SENTENCE = re.compile(r"[.!?。！？][\"'”’]?$", re.MULTILINE)


def title_of(record: Record) -> str:
    """The record's title on one line, or the empty string."""
    title = record.get("title")
    if isinstance(title, str) and len(title) <= _LONGEST_TITLE and has_words(title):
        return " ".join(title.split())
    return ""


def running_text(record: Record, text: str) -> str:
    """Without the title's line and those in `roles`, unless the text has nothing else."""
    roles = record.get("roles")
    listed = roles.values() if isinstance(roles, dict) else []
    apart = {str(line) for lines in listed if isinstance(lines, list) for line in lines}
    title = title_of(record)
    body = [line for line in text.split("\n") if " ".join(line.split()) != title or not title]
    for lines in [line for line in body if line not in apart], body:
        if any(map(has_words, lines)):
            return "\n".join(lines)
    return text


def headline_of(text: str) -> str:
    """A plain text's first line, if it is short and has no final mark, and sentences follow it."""
    first, _, rest = text.lstrip().partition("\n")
    first, second = first.strip(), rest.lstrip()[:1]
    if not 1 < length_in_words(first) <= _LONGEST_HEADLINE or _ENDS_IN_A_MARK.search(first):
        return ""
    is_wrapped = second.islower() or len(split_sentences(first)) > 2
    if is_wrapped or is_greeting(first) or role_by_wording(first):
        return ""
    return first if _ENDS_SENTENCE.search(rest) else ""
