"""Writing superscripts, subscripts and struck-out text plainly, so that no two numbers join.

A reader marks such places as it meets them, with characters that Unicode reserves for a program's
own use. `plain_line` then decides how to write each, once it can see what stands on either side.
"""

import re

from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import join_chinese_lines

RAISE, LOWER, BASELINE = "\ufdd0", "\ufdd1", "\ufdd2"
GAP = "\ufdd3"  # stands for something that is left out, and parts the digits on either side

_MARKS = f"{RAISE}{LOWER}{BASELINE}{GAP}"
_ANY_MARK = re.compile(f"[{_MARKS}]")
_SHIFTED = re.compile(f"([{RAISE}{LOWER}])([^{RAISE}{LOWER}{BASELINE}]*+){BASELINE}")
_JOINED_DIGITS = re.compile(rf"(?<=\d)[{_MARKS}]++(?=[.,]?\d)|(?<=\d[.,])[{_MARKS}]++(?=\d)")
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_NUMBER = re.compile(r"[-+−]?[0-9]+")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th", "er", "e", "o", "a")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufffe\uffff]")


def raised(text: str) -> str:
    """Mark text as a superscript."""
    return f"{RAISE}{text}{BASELINE}"


def lowered(text: str) -> str:
    """Mark text as a subscript."""
    return f"{LOWER}{text}{BASELINE}"


def plain_line(text: str) -> str:
    """The text as one line in normal form, with its marks resolved."""
    text = normalize(text)
    if _ANY_MARK.search(text):
        # One superscript may come in several runs.
        text = text.replace(BASELINE + RAISE, "").replace(BASELINE + LOWER, BASELINE + GAP + LOWER)
        text = _SHIFTED.sub(_written_plainly, text)
        text = _ANY_MARK.sub("", _JOINED_DIGITS.sub(" ", text))
    if "\n" in text:
        text = join_chinese_lines(text)
    if not text.isprintable():
        text = _CONTROLS.sub("", text)
    return " ".join(text.split())


def _written_plainly(shifted: re.Match[str]) -> str:
    """m², 10^6 and CO2. Some tokenizers would turn 10⁶ into 106, so a number takes a caret."""
    shift, text = shifted.groups()
    before = shifted.string[max(0, shifted.start() - 4) : shifted.start()].rstrip(_MARKS)[-1:]
    if before.isdigit() and text.strip() and text.strip() not in _ORDINAL_ENDINGS:
        if text[0].isalnum() or _NUMBER.match(text):
            text = ("^" if shift == RAISE else "_") + text
    elif shift == RAISE and _NUMBER.fullmatch(text.strip()):
        text = text.translate(_SUPERSCRIPTS)
    return GAP + text + GAP
