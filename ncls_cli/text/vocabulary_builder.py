"""Learning a vocabulary from a stream of texts."""

import io
import random
from collections import Counter
from collections.abc import Iterable, Iterator

from ncls_cli.errors import BadSetting, NclsError
from ncls_cli.text.vocabulary import (
    BOS,
    EOS,
    NEWLINE,
    PAD,
    SPECIAL_TOKENS,
    UNK,
    Unit,
    Vocabulary,
    clean_lines,
    split_units,
)

MIN_SIZE = 8

_COUNTED_WORDS = 2_000_000
_BYTE_TOKENS = 256
_SAMPLE_CHARACTERS = 10_000_000  # BPE merges have settled long before this
_CHUNK_CHARACTERS = 1000  # SentencePiece skips lines over 4,192 bytes
_ALPHABET_COVERAGE = 0.9998  # rarer characters are spelled in bytes, leaving room for merges
_MAX_ALPHABET_SHARE = 0.8


def build_vocabulary(
    texts: Iterable[str], unit: Unit, size: int, lowercase: bool = False
) -> tuple[Vocabulary, float]:
    """A vocabulary of at most `size` tokens, and the share of the text that it covers.

    Coverage counts running words for words, and running characters otherwise.
    """
    if size < MIN_SIZE:
        raise BadSetting(f"a vocabulary needs a size of at least {MIN_SIZE}")
    counts: Counter[str] = Counter()
    forgotten, room = 0, max(_COUNTED_WORDS, 4 * size)

    def counted_lines() -> Iterator[str]:
        nonlocal counts, forgotten
        for text in texts:
            for line in clean_lines(text, lowercase):
                counts.update(split_units(line, unit))
                yield line
            if len(counts) > room:  # new words never stop coming, so the rarer half goes
                kept = Counter(dict(counts.most_common(room // 2)))
                counts, forgotten = kept, forgotten + counts.total() - kept.total()

    sample = _sample(counted_lines(), _SAMPLE_CHARACTERS if unit == "subword" else 0)
    if not counts:
        raise NclsError("there is no text to build a vocabulary from")
    ranked = sorted(counts, key=lambda token: (-counts[token], token))
    if unit == "subword":
        vocabulary = _learn_subwords(sample, ranked, counts, size, lowercase)
        known = {*vocabulary.tokens, " "}
    else:
        commonest = ranked[: size - len(SPECIAL_TOKENS)]
        vocabulary = Vocabulary(unit, [*SPECIAL_TOKENS, *commonest], lowercase)
        known = set(vocabulary.tokens)
    return vocabulary, sum(counts[token] for token in known) / (counts.total() + forgotten)


def _sample(lines: Iterable[str], budget: int) -> list[str]:
    """A seeded, even sample of between half the budget and all of it, in characters."""
    rng = random.Random(0)
    kept: list[str] = []
    characters, rate = 0, 1.0 if budget else 0.0
    for line in lines:
        for start in range(0, len(line), _CHUNK_CHARACTERS):
            if rng.random() < rate:
                kept.append(line[start : start + _CHUNK_CHARACTERS])
                characters += len(kept[-1])
            if characters > budget:
                kept = [chunk for chunk in kept if rng.random() < 0.5]
                characters, rate = sum(map(len, kept)), rate / 2
    return kept


def _learn_subwords(
    sample: list[str], ranked: list[str], counts: Counter[str], size: int, lowercase: bool
) -> Vocabulary:
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    byte_fallback = size >= 2 * _BYTE_TOKENS
    room = size - len(SPECIAL_TOKENS) - 1  # one for the space
    if byte_fallback:
        room -= _BYTE_TOKENS
    # SentencePiece fails when the characters alone exceed the size, so it sees only those that fit.
    wanted = counts.total() * (_ALPHABET_COVERAGE if byte_fallback else 1)
    alphabet = 0
    while wanted > 0 and alphabet < min(len(ranked), int(room * _MAX_ALPHABET_SHARE)):
        wanted -= counts[ranked[alphabet]]
        alphabet += 1
    hidden = dict.fromkeys(map(ord, ranked[max(alphabet, 2) :]), " ")
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=(chunk.translate(hidden) for chunk in sample),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=byte_fallback,
            normalization_rule_name="identity",  # the default turns ，and ？into ASCII
            pad_id=PAD,
            unk_id=UNK,
            bos_id=BOS,
            eos_id=EOS,
            bos_piece=SPECIAL_TOKENS[BOS],
            eos_piece=SPECIAL_TOKENS[EOS],
            control_symbols=[SPECIAL_TOKENS[NEWLINE]],
            minloglevel=2,
        )
    except RuntimeError as error:
        raise NclsError(f"SentencePiece cannot learn from this text: {error}") from None
    pieces = SentencePieceProcessor(model_proto=model.getvalue())
    tokens = [pieces.id_to_piece(index) for index in range(len(pieces))]
    return Vocabulary("subword", tokens, lowercase, model.getvalue())
