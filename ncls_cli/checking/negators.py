"""The words that plainly negate, in English and in Chinese."""

import re

from ncls_cli.checking.alignment import Side, Word

ENGLISH_NEGATOR = re.compile(r"not|no|never|none|nothing|nobody|nowhere|neither|nor|cannot|\w+n't")
NEGATING_CHARACTER = re.compile("[不没无未非勿否别莫毋]")


def phrase_key(negator: Word, side: Side) -> str:
    """The dictionary's key for a negator with its next word, such as "不+受" or "not+far"."""
    following = side.words[negator.place + 1 : negator.place + 2]
    own = "not" if negator.form.endswith("n't") else negator.form
    if following and following[0].clause == negator.clause:
        return f"{own}+{following[0].key}"
    return f"{own}+"
