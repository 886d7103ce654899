"""A small model chooses "a" before it knows which word comes next."""

import re

# Not before the sound of a consonant, as in "one" and "unit", nor where "a" is a symbol.
_BEFORE_A_VOWEL = re.compile(
    r"(?:^A|(?<=[\s\"(])a)"
    r"(?= (?!eu|one\b|once\b|(?:and|are|as|at|equals|if|in|into|is|of|on|or)(?![\w-]))"
    r"(?:[aeio][a-z]|u[lmnprg][^aeiou\W]|un[aeou](?!nim)))"
)


def with_articles_agreeing(output: str) -> str:
    return _BEFORE_A_VOWEL.sub(r"\g<0>n", output)
