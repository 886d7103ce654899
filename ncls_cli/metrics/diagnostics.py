"""Faults in an output that a score alone would hide."""

from collections.abc import Sequence

from ncls_cli.text.script import Script, detect_script, has_han, text_length
from ncls_cli.text.words import plain_tokens

LABELS = {
    "output_length": "length",
    "reference_length": "ref. length",
    "empty": "empty %",
    "repetitive": "repeats %",
    "wrong_script": "wrong script %",
}
COLUMNS = {"count": "records", **LABELS}  # of the table under the scores

_REPEATED_TOKENS = {Script.SPACED: 3, Script.HAN: 6}


def diagnose(output: str, references: Sequence[str], script: Script) -> list[float]:
    """The values of LABELS. A fault is 100 or 0, so that its mean is a percentage."""
    tokens = plain_tokens(output)
    runs = list(zip(*(tokens[i:] for i in range(_REPEATED_TOKENS[script])), strict=False))
    lines = [line for line in output.split("\n") if line.strip()]
    repeats = len(set(runs)) < len(runs) or len(set(lines)) < len(lines)
    return [
        text_length(output, script),
        sum(text_length(reference, script) for reference in references) / max(1, len(references)),
        0 if tokens else 100,
        100 if repeats else 0,
        100 if references and in_wrong_script(output, references[0]) else 0,
    ]


def in_wrong_script(output: str, reference: str) -> bool:
    """Whether one is Chinese and the other has no Han. Chinese may be mostly Latin names."""
    return any(
        detect_script(one) == Script.HAN and detect_script(other) == Script.SPACED
        for one, other in ((output, reference), (reference, output))
        if has_han(one) and not has_han(other)
    )
