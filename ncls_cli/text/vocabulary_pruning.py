"""Cutting a multilingual unigram vocabulary down to the languages of some texts."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from ncls_cli.errors import BadSetting, NclsError
from ncls_cli.text.placeholders import PLACEHOLDERS
from ncls_cli.text.script import has_han
from ncls_cli.text.vocabulary import (
    BOS,
    EOS,
    PAD,
    SPACE_SIGN,
    SPECIAL_TOKENS,
    UNK,
    Vocabulary,
    clean_lines,
    mark_words,
)

Piece = tuple[str, float]  # with its log probability

_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_RESERVED = len(SPECIAL_TOKENS) + len(_BYTES) + len(PLACEHOLDERS)
_ASCII = [SPACE_SIGN, *map(chr, range(33, 127))]
MIN_SIZE = 400
_SCRIPT_SHARE = 0.02  # of the characters, for a script to be one of the languages at hand


def prune_vocabulary(pieces: Sequence[Piece], texts: Iterable[str], size: int) -> Vocabulary:
    """The pieces that the texts use most, and then the likeliest others in the same scripts.

    Nothing is normalised, and a character that has no piece is spelled in bytes.
    """
    if size < MIN_SIZE:
        raise BadSetting(f"a vocabulary from --init-embeddings needs a size of at least {MIN_SIZE}")
    lines = [line for text in texts for line in clean_lines(text, lowercase=False)]
    characters = Counter("".join(map(mark_words, lines)).replace(" ", SPACE_SIGN))
    if not characters:
        raise NclsError("there is no text to build a vocabulary from")
    taken = {"", *SPECIAL_TOKENS, *_BYTES, *PLACEHOLDERS}
    scores = {text: score for text, score in pieces if text not in taken}
    # The encoder's tokenizer folds ， into a comma, so it has no pieces for such characters.
    lowest = min(scores.values())
    scores = dict.fromkeys([*_ASCII, *characters], lowest) | scores
    whole = _vocabulary(list(scores.items()))
    uses = Counter(piece for line in lines for piece in whole.pieces(line))

    scripts: Counter[str] = Counter()
    for character, count in characters.items():
        scripts[_script(character)] += count
    wanted = {name for name, count in scripts.items() if count >= _SCRIPT_SHARE * scripts.total()}

    def is_at_hand(text: str) -> bool:
        if has_han(text):  # a space seldom comes before one, and most are words that texts lack
            return "CJK" in wanted and SPACE_SIGN not in text
        return all(each in characters and _script(each) in wanted for each in text)

    # A character is all that is left of a piece which is dropped, so it counts those uses too.
    for character, count in characters.items():
        uses[character] = max(uses[character], count // 4)
    candidates = [text for text in scores if uses[text] or text in _ASCII or is_at_hand(text)]
    candidates.sort(key=lambda text: (text not in _ASCII, -uses[text], -scores[text]))
    return _vocabulary([(text, scores[text]) for text in candidates[: size - _RESERVED]])


@cache
def _script(character: str) -> str:
    """LATIN, CJK, CYRILLIC and so on. What is no letter belongs to all."""
    return unicodedata.name(character, "?").split()[0] if character.isalpha() else ""


def _vocabulary(pieces: Sequence[Piece]) -> Vocabulary:
    from sentencepiece import sentencepiece_model_pb2

    model: Any = sentencepiece_model_pb2.ModelProto()
    kinds, trainer, normalizer = model.SentencePiece, model.trainer_spec, model.normalizer_spec
    trainer.model_type, trainer.byte_fallback = trainer.UNIGRAM, True
    trainer.pad_id, trainer.unk_id, trainer.bos_id, trainer.eos_id = PAD, UNK, BOS, EOS
    normalizer.name = "identity"
    normalizer.add_dummy_prefix = normalizer.remove_extra_whitespaces = False
    for index, token in enumerate(SPECIAL_TOKENS):
        model.pieces.add(piece=token, type=kinds.UNKNOWN if index == UNK else kinds.CONTROL)
    for token in _BYTES:
        model.pieces.add(piece=token, type=kinds.BYTE)
    for token in PLACEHOLDERS:
        model.pieces.add(piece=token, type=kinds.USER_DEFINED)
    for text, score in pieces:
        model.pieces.add(piece=text, score=score)
    tokens = [piece.piece for piece in model.pieces]
    return Vocabulary("subword", tokens, False, model.SerializeToString(), marks_words=True)
