"""How close each sentence of an output comes to some passage of its source."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import has_words

if TYPE_CHECKING:
    from ncls_cli.model.pretrained.encoder import Encoder

_TEXTS_AT_ONCE = 2048  # whose vectors are held, unless one source alone has more


def sentence_support(
    encoder: "Encoder", pairs: Sequence[tuple[str, str]]
) -> list[list[tuple[str, float]]]:
    """For each output and its source: the output's sentences, each with its best cosine."""
    cut = [(_sentences(output), _passages(source)) for output, source in pairs]
    found, start, size = [], 0, 0
    for end, texts in enumerate(cut, 1):
        size += sum(map(len, texts))
        if size >= _TEXTS_AT_ONCE or end == len(cut):
            rows = {text: None for own in cut[start:end] for text in chain(*own)}
            vectors = encoder.embed(list(rows))
            row_of = {text: row for row, text in enumerate(rows)}
            for sentences, passages in cut[start:end]:
                ours, theirs = (vectors[[row_of[t] for t in own]] for own in (sentences, passages))
                best = (ours @ theirs.T).max(axis=1, initial=0).tolist() if sentences else []
                found.append(list(zip(sentences, best, strict=True)))
            start, size = end, 0
    return found


def _sentences(text: str) -> list[str]:
    return list(filter(has_words, split_sentences(text)))


def _passages(source: str) -> list[str]:
    """Each sentence, and each two neighbours, since a summary often joins them."""
    sentences = _sentences(source)
    return sentences + [" ".join(pair) for pair in pairwise(sentences)]
