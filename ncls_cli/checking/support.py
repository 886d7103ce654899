"""How close each sentence of an output comes to some passage of its source."""

from collections.abc import Sequence
from itertools import chain, pairwise

from ncls_cli.batching import batched_by_size
from ncls_cli.checking.encoder import Encoder
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import has_words

_TEXTS_AT_ONCE = 2048  # limits the memory that vectors take, though a source is never split


def sentence_support(
    encoder: Encoder, pairs: Sequence[tuple[str, str]]
) -> list[list[tuple[str, float]]]:
    """For each output and its source: the output's sentences, each with its best cosine."""
    found = []
    cut = ((_sentences(output), _passages(source)) for output, source in pairs)
    for window in batched_by_size(cut, lambda pair: sum(map(len, pair)), _TEXTS_AT_ONCE):
        texts = dict.fromkeys(text for pair in window for text in chain(*pair))
        row_of = {text: row for row, text in enumerate(texts)}
        vectors = encoder.embed(list(texts))
        for sentences, passages in window:
            ours, theirs = (vectors[[row_of[t] for t in side]] for side in (sentences, passages))
            best = (ours @ theirs.T).max(axis=1, initial=0).tolist() if sentences else []
            found.append(list(zip(sentences, best, strict=True)))
    return found


def _sentences(text: str) -> list[str]:
    return list(filter(has_words, split_sentences(text)))


def _passages(source: str) -> list[str]:
    """Each sentence, and each two neighbours, since a summary often joins them."""
    sentences = _sentences(source)
    return sentences + [" ".join(pair) for pair in pairwise(sentences)]
