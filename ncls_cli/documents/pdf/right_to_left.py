"""Putting a line of Arabic or Hebrew, which a PDF draws from the left, into reading order."""

import re
import unicodedata

_LETTERS = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc"

RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_RUN = re.compile(f"[{_LETTERS}](?:[^A-Za-z]*[{_LETTERS}])?")
_NUMBER = r"\d++(?:[.,:/\u066b\u066c-]\d++)*+%?"
_LEFT_TO_RIGHT = re.compile(rf"[A-Za-z](?:[A-Za-z\d .,:/@'&-]*[A-Za-z\d])?|{_NUMBER}")
_SHAPED = re.compile("[\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]+")
_LATIN = re.compile("[A-Za-z]")


def is_right_to_left(text: str) -> bool:
    """Whether most of the text's letters are of a script that is read from the right."""
    letters = len(RIGHT_TO_LEFT.findall(text))
    return letters > 0 and letters >= len(_LATIN.findall(text))


def in_reading_order(line: str) -> str:
    """Reorder a line that is given from left to right. Numbers and Latin words keep their order."""
    if not RIGHT_TO_LEFT.search(line):
        return line
    line = (
        _reversed(line) if is_right_to_left(line) else _RUN.sub(lambda run: _reversed(run[0]), line)
    )
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), line)


def _reversed(text: str) -> str:
    return _LEFT_TO_RIGHT.sub(lambda run: run[0][::-1], text)[::-1]
