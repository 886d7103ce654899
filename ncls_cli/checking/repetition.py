"""What an output says again and again, where its source does not."""

import re
from collections import Counter

from ncls_cli.checking.doubt import Doubt
from ncls_cli.text.script import HAN, length_in_words
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import join_words, plain_tokens

_LOOP_TOKENS = 12  # the longest run that is looked for
_LOOP_REPEATS = 3
# A model that knows one word for two of the source's writes "safety and safety".
_TWICE = re.compile(
    r"(?<![\w-])(?!again|(?:hundred|thousand|\w+illion|hour|week|month|year|mile|page|load)s)"
    r"([a-z]{5,})(?<!er)(?<!worse)(?<!round) and \1(?![\w-])"
    r"(?=[,.;]| (?:of|to|in|for|and|with)\b|$)"
    rf"|([{HAN}]{{2,4}})[和与]\2(?=[，。；的]|$)"
)


def repetitions(output: str, source: str) -> list[Doubt]:
    """The `reason` of each is what is repeated."""
    if (loop := _loop(output)) and not _loop(source):
        return [Doubt(loop, reason=loop)]
    if (twice := _TWICE.search(output)) and not _TWICE.search(source):
        return [Doubt(twice[0], reason=twice[1] or twice[2])]
    return []


def _loop(text: str) -> str | None:
    """What the text says again and again: a run of words, or a whole sentence."""
    tokens = plain_tokens(text)
    if len(set(tokens)) == len(tokens):
        return None
    for size in range(1, _LOOP_TOKENS + 1):
        streak, needed = 0, max(size * (_LOOP_REPEATS - 1), 3)
        for place, same in enumerate(map(str.__eq__, tokens, tokens[size:])):
            streak = streak + 1 if same else 0
            if streak >= needed and not tokens[place].isdigit():
                start = place - streak + 1
                return join_words(tokens[start : start + size])
    sentences = Counter(each for each in split_sentences(text) if length_in_words(each) >= 3)
    return next((sentence for sentence, count in sentences.items() if count > 1), None)
