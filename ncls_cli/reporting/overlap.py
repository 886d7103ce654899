"""Which of an output's words are in its reference: the matches that ROUGE-1 counts."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from ncls_cli.metrics.rouge_tokens import tokenize
from ncls_cli.text.script import Script
from ncls_cli.text.words import plain_spans

Span = tuple[int, int]


def matched_spans(output: str, references: Sequence[str], script: Script) -> list[Span]:
    """Find the output's runs of words that are in the reference with the best F1."""
    words = [(span, _tokens(output[slice(*span)], script)) for span in plain_spans(output)]
    found = _tokens(output, script)
    wanted = max(
        (_tokens(reference, script) for reference in references),
        key=lambda own: (own & found).total() / max(1, own.total() + found.total()),
    )
    spans: list[Span] = []
    for (start, end), tokens in words:  # folding can make two tokens of one word, as of ½
        if tokens and all(wanted[token] >= count for token, count in tokens.items()):
            wanted.subtract(tokens)
            if spans and not output[spans[-1][1] : start].strip(" "):
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


def _tokens(text: str, script: Script) -> Counter[str]:
    return Counter(chain.from_iterable(tokenize(text, script, "standard", is_output=False)))
