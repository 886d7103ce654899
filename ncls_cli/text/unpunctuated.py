"""Cutting text that has no punctuation, as a machine's transcript, into lines to choose from."""

import re
from itertools import pairwise

from ncls_cli.text.criteria import segment
from ncls_cli.text.script import Script, detect_script

_LONGEST_WORDS, _LONGEST_CHARACTERS = 70, 120  # a longer run without a mark is no sentence
_LINE_WORDS, _LINE_CHARACTERS = 25, 45
_LONG_RUN = re.compile(rf"(?:[^\n.!?,;。！？，；]|[.,](?=\d)){{{_LONGEST_CHARACTERS},}}+")


def break_unpunctuated(text: str) -> str:
    """Put line breaks into every long run of words that has no mark. Other text stays as it is."""
    return _LONG_RUN.sub(lambda run: _in_lines(run[0]), text)


def _in_lines(run: str) -> str:
    words = run.split()
    if " | " in run:  # a table's row
        return run
    if detect_script(run) != Script.HAN:
        return run if len(words) <= _LONGEST_WORDS else _lines_of_words(words)
    return _lines_of_chinese(words)


def _lines_of_words(words: list[str]) -> str:
    count = round(len(words) / _LINE_WORDS)
    cuts = [len(words) * place // count for place in range(count + 1)]
    return "\n".join(" ".join(words[start:end]) for start, end in pairwise(cuts))


def _lines_of_chinese(phrases: list[str]) -> str:
    """A space marks a pause, and is the best place to cut. A long phrase is cut between words."""
    lines = [""]
    for phrase in phrases:
        pieces = (
            segment(phrase, "fixed", _LINE_WORDS) if len(phrase) > _LINE_CHARACTERS else [phrase]
        )
        for piece in pieces:
            if len(lines[-1]) + len(piece) > _LINE_CHARACTERS:
                lines.append("")
            lines[-1] = f"{lines[-1]} {piece}".lstrip()
    return "\n".join(filter(None, lines))
