"""Beside an amount in words, such as 上百万元, a small model takes any money for dollars."""

import re

from ncls_cli.text.measure_table import CURRENCIES
from ncls_cli.text.measures import currencies_in

_DOLLARS = re.compile(r"\b(?:U\.?S\.? )?dollars?\b")
_BARE_SIGN = re.compile(r"\$ ?(?=[a-z])")


def with_yuan_for_dollars(output: str, text: str) -> str:
    """For the English translation of a Chinese text that has no other money."""
    if currencies_in(text, text) != {CURRENCIES["CNY"]} or not _DOLLARS.search(output):
        return output
    return _BARE_SIGN.sub("", _DOLLARS.sub("yuan", output))
