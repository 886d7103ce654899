"""Words of a translation or of its source for which an encoder finds nothing alike in the other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ncls_cli.checking.alignment import read_side
from ncls_cli.checking.encoder import Encoder
from ncls_cli.checking.omission import strongest_run
from ncls_cli.text.dictionary import shipped_dictionary

# A run of words is unmatched if their best cosines fall short of the first by the second, in sum.
# Both were chosen on the `valid` half of benchmarks/real_errors.py.
_MATCHED, _LEAST_SHORTFALL = 0.5, 0.75
_FEWEST_TOKENS = 4  # with fewer, taking away their mean leaves nothing to compare
_PAIRS_AT_ONCE = 64


class Unmatched(NamedTuple):
    output: str | None = None
    source: str | None = None


class _Tokens(NamedTuple):
    text: str
    spans: np.ndarray  # (tokens, 2)
    vectors: np.ndarray  # (tokens, width)


def unmatched_words(encoder: Encoder, pairs: Sequence[tuple[str, str]]) -> Iterator[Unmatched]:
    """For each output and its source. A text that the encoder cannot read whole is not compared."""
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        texts = [text.strip() for pair in pairs[start : start + _PAIRS_AT_ONCE] for text in pair]
        encoded = list(_encoded(encoder, texts))
        for output, source in zip(encoded[::2], encoded[1::2], strict=True):
            if output is None or source is None:
                yield Unmatched()
                continue
            cosines = output.vectors @ source.vectors.T  # (output tokens, source tokens)
            yield Unmatched(_weakest(output, cosines.max(1)), _weakest(source, cosines.max(0)))


def _encoded(encoder: Encoder, texts: list[str]) -> Iterator[_Tokens | None]:
    for text, (vectors, is_text) in zip(texts, encoder.token_vectors(texts), strict=True):
        own, spans = vectors[is_text].numpy(), encoder.token_spans(text)
        if len(spans) != len(own) or len(own) < _FEWEST_TOKENS:
            yield None
            continue
        own = own - own.mean(axis=0)  # every token carries the meaning of its whole sentence
        own /= np.linalg.norm(own, axis=1, keepdims=True) + 1e-6
        yield _Tokens(text, np.array(spans), own)


def _weakest(tokens: _Tokens, best: np.ndarray) -> str | None:
    """`best` has each token's highest cosine with a token of the other text."""
    side = read_side(tokens.text, shipped_dictionary())
    words, shortfalls = side.content_words, []
    for word in words:
        own = best[(tokens.spans[:, 0] < word.end) & (tokens.spans[:, 1] > word.start)]
        shortfalls.append(_MATCHED - float(own.mean()) if len(own) else 0.0)
    shortfall, run = strongest_run(words, shortfalls)
    return side.quote(run[0], run[-1]) if shortfall >= _LEAST_SHORTFALL else None
