"""Text to token ids and back, and the self-contained JSONL file that stores the mapping."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, Protocol, get_args

from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.jsonl import MAX_RECORD_BYTES, Record, format_record, parse_line
from ncls_cli.lines import read_lines
from ncls_cli.text.script import HAN, WIDE_PUNCTUATION, tidy_spaces
from ncls_cli.text.words import join_words, split_words

Unit = Literal["char", "word", "subword"]
UNITS: tuple[Unit, ...] = get_args(Unit)

FORMAT = "ncls-vocab"
FORMAT_VERSION = 2  # only a vocabulary that marks words needs it

SPECIAL_TOKENS = ("<pad>", "<unk>", "<bos>", "<eos>", "<nl>")
PAD, UNK, BOS, EOS, NEWLINE = range(len(SPECIAL_TOKENS))

SPACE_SIGN = "▁"

HIGH_UNKNOWN_RATE = 0.05  # a larger share of <unk> earns a warning

_SURROGATE = re.compile("[\ud800-\udfff]")
_CHINESE_TOKEN = re.compile(f"[{HAN}]|^<0x[89A-F].>$")
_BYTE = re.compile("<0x([0-9A-F]{2})>")
_MAX_TOKEN_CHARACTERS = 100
# SentencePiece marks a word by the space before it, so the Trump of "据Trump" or "anti-Trump" would
# be other tokens than that of "said Trump", and could not be copied. One more space fixes that.
_NO_SPACE_FOLLOWS = f"(?<=[{HAN}{WIDE_PUNCTUATION}“‘(/$£€—-])"
_WORD_FOLLOWS = rf"(?= ?[^\W{HAN}])"
# Two letters are too few, since "in inflation" may be spelled ▁in ▁in flation.
_WORD = re.compile(f"{SPACE_SIGN}[A-Za-z]{{3,}}|{SPACE_SIGN}?[{HAN}]+")
_LONG_WORD = re.compile(f"{SPACE_SIGN}[A-Za-z]{{5,}}|{SPACE_SIGN}?[{HAN}]{{2,}}")


class Tokenizer(Protocol):
    """What a model needs of its vocabulary. Ids include neither a start nor an end token."""

    def __len__(self) -> int: ...

    def encode(self, text: str, limit: int | None = None) -> list[int]:
        """With a limit, stop one token past it: enough to show that the text is longer."""

    def decode(self, ids: Iterable[int]) -> str: ...

    def token_texts(self) -> list[str]:
        """What each token writes, by id, without the space before it."""

    def files(self, name: str) -> dict[str, bytes]:
        """What to write in a model folder, by relative path, to store it under this name."""


def without_surrogates(text: str) -> str:
    """JSON can hold half of a character, and no tokenizer or service takes one."""
    return _SURROGATE.sub("\ufffd", text)


def clean_lines(text: str, lowercase: bool) -> Iterator[str]:
    """The lines of a text as every vocabulary sees them."""
    text = without_surrogates(text.lower() if lowercase else text)
    return filter(None, map(tidy_spaces, text.split("\n")))


def mark_words(line: str) -> str:
    return re.sub(f"(?:^|{_NO_SPACE_FOLLOWS}){_WORD_FOLLOWS}", " ", line)


def _unmark_words(line: str) -> str:
    return re.sub(f"{_NO_SPACE_FOLLOWS} {_WORD_FOLLOWS}", "", line)


def split_units(line: str, unit: Unit) -> Sequence[str]:
    """Characters or words. A space is a character like any other."""
    return split_words(line) if unit == "word" else line


class Vocabulary:
    """Characters, words or SentencePiece subwords. A newline is a token in each."""

    def __init__(
        self,
        unit: Unit,
        tokens: Sequence[str],
        lowercase: bool,
        subword_model: bytes = b"",
        marks_words: bool = False,
    ) -> None:
        self._marks_words = marks_words
        self.unit = unit
        self.tokens = list(tokens)
        self.lowercase = lowercase
        self._ids = {token: index for index, token in enumerate(tokens)}
        self._subword_model = subword_model
        if unit == "subword":
            from sentencepiece import SentencePieceProcessor

            self._subwords = SentencePieceProcessor(model_proto=subword_model)
            if len(self._subwords) != len(tokens):
                raise ValueError("the tokens are not those of the SentencePiece model")

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, text: str, limit: int | None = None) -> list[int]:
        if limit is not None and len(text) > (enough := (limit + 1) * _MAX_TOKEN_CHARACTERS):
            ids = self.encode(text[:enough])  # spare the work on a tail that will be cut
            if len(ids) > 2 * limit:
                return ids[: limit + 1]
        ids = []
        for line in clean_lines(text, self.lowercase):
            if ids:
                ids.append(NEWLINE)
            if self.unit == "subword":
                ids += self._encode_subwords(line)
            else:
                ids += [self._ids.get(token, UNK) for token in split_units(line, self.unit)]
        return ids if limit is None else ids[: limit + 1]

    def _encode_subwords(self, line: str) -> list[int]:
        if not self._marks_words:
            return self._subwords.encode(line)
        # SentencePiece would take its own sign for a space, so that is spelled in bytes.
        ids, *rest = map(self._subwords.encode, mark_words(line).split(SPACE_SIGN))
        for part in rest:
            ids += [self._ids[f"<0x{byte:02X}>"] for byte in SPACE_SIGN.encode()] + part
        return ids

    def word_ids(self) -> list[int]:
        """Of the tokens that are likely to be words, and not numbers, signs or parts of a name."""
        return [index for index, token in enumerate(self.tokens) if _WORD.fullmatch(token)]

    def long_word_ids(self) -> list[int]:
        """Of those that are too long to be words such as "the" and 的, which any text repeats."""
        return [index for index, token in enumerate(self.tokens) if _LONG_WORD.fullmatch(token)]

    def token_texts(self) -> list[str]:
        texts = [""] * len(SPECIAL_TOKENS)
        for token in self.tokens[len(SPECIAL_TOKENS) :]:
            byte = _BYTE.fullmatch(token) if self.unit == "subword" else None
            if byte:
                texts.append(bytes.fromhex(byte[1]).decode(errors="ignore"))
            else:
                texts.append(token.lstrip(SPACE_SIGN))
        return texts

    def chinese_ids(self) -> list[int]:
        """The tokens with a Chinese character, and the bytes that would spell a rare one."""
        return [index for index, token in enumerate(self.tokens) if _CHINESE_TOKEN.search(token)]

    def pieces(self, text: str) -> list[str]:
        return [self.tokens[index] for index in self.encode(text)]

    def decode(self, ids: Iterable[int]) -> str:
        printable = (index for index in ids if index >= NEWLINE)
        lines = groupby(printable, lambda index: index == NEWLINE)
        texts = (self._decode_line(list(line)) for is_break, line in lines if not is_break)
        return "\n".join(filter(None, map(tidy_spaces, texts)))

    def _decode_line(self, ids: list[int]) -> str:
        if self.unit == "subword":
            # A model can stop halfway through the bytes of a character.
            line = self._subwords.decode(ids).replace("\ufffd", "")
            return _unmark_words(line) if self._marks_words else line
        tokens = [self.tokens[index] for index in ids]
        return join_words(tokens) if self.unit == "word" else "".join(tokens)

    def to_records(self) -> Iterator[Record]:
        header: Record = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION if self._marks_words else 1,
            "unit": self.unit,
            "size": len(self),
            "lowercase": self.lowercase,
        }
        if self._marks_words:
            header["marks_words"] = True
        if self._subword_model:
            header["sentencepiece"] = base64.b64encode(self._subword_model).decode()
        yield header
        for index, token in enumerate(self.tokens):
            yield {"id": index, "token": token}

    def files(self, name: str) -> dict[str, bytes]:
        return {name: b"".join(format_record(record) + b"\n" for record in self.to_records())}

    @classmethod
    def load(cls, path: str) -> "Vocabulary":
        lines = (line for line in read_lines(path, MAX_RECORD_BYTES) if line and line.strip())
        try:
            header = parse_line(next(lines, b"")) or {}
        except BadRecord as error:
            raise NclsError(f"{path} is not a vocabulary: {error}") from None
        if header.get("format") != FORMAT:
            raise NclsError(f"{path} is not a vocabulary; make one with ncls vocab")
        try:
            if header["format_version"] > FORMAT_VERSION:
                raise NclsError(f"{path} is in a newer vocabulary format; upgrade ncls")
            # As one array they are parsed five times as fast, which counts at every start.
            tokens = [record["token"] for record in json.loads(b"[%s]" % b",".join(lines))]
            if len(tokens) != header["size"]:
                raise ValueError(f"it has {len(tokens)} of {header['size']} tokens")
            if header["unit"] not in UNITS or tuple(tokens[: NEWLINE + 1]) != SPECIAL_TOKENS:
                raise ValueError("its unit or its special tokens are unknown")
            subword_model = base64.b64decode(header.get("sentencepiece", ""))
            marks_words = header.get("marks_words", False)
            return cls(header["unit"], tokens, header["lowercase"], subword_model, marks_words)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise NclsError(f"{path} is a damaged vocabulary: {error}") from None
