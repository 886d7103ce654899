"""A transformers tokenizer, as the adapter and the core use it."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from ncls_cli.files import os_errors
from ncls_cli.model.pretrained.families import Framing, framing_of, language_tokens
from ncls_cli.model.pretrained.hub import read_tokenizer
from ncls_cli.text.vocabulary import BOS, EOS, PAD, UNK, without_surrogates

Side = Literal["source", "target"]


def entry_name(side: Side) -> str:
    """The subfolder that holds it. Marian cuts the two sides with different models."""
    return f"tokenizer.{side}"


def rows_needed(tokenizer: Any) -> int:
    """No text gives the mask token, and bart-large-cnn, where it comes last, has no row for it."""
    last = len(tokenizer) - 1
    return last if tokenizer.mask_token_id == last else len(tokenizer)


class TextEncoder:
    """Text to a transformers tokenizer's own ids. A "</s>" in a user's text stays text."""

    def __init__(self, tokenizer: Any, side: Side = "source") -> None:
        self._tokenizer = tokenizer
        self._is_marian = framing_of(tokenizer) == Framing.TAG_IN_SOURCE
        self._argument = "text_target" if side == "target" and self._is_marian else "text"
        # A unigram model has its special tokens among its pieces, so splitting is not enough.
        special = {*tokenizer.all_special_tokens, *language_tokens(tokenizer)}
        self._spelled = {
            tokenizer.convert_tokens_to_ids(token): tokenizer.convert_tokens_to_ids(list(token))
            for token in special - {tokenizer.unk_token}
        }
        self._spelled.pop(tokenizer.unk_token_id, None)

    def __call__(self, text: str, limit: int | None = None) -> list[int]:
        """With a limit, at most one id more than it."""
        text = without_surrogates(text.strip())
        if limit is not None:
            text = text[: 1000 * (limit + 1)]  # spare the work on a tail that will be cut
        if self._is_marian:
            text = f" {text}"  # it would take a leading >>...<< for a language tag
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        found = self._tokenizer(**{self._argument: text}, **options)["input_ids"]
        ids = [each for index in found for each in self._spelled.get(index, [index])]
        return ids if limit is None else ids[: limit + 1]


class PretrainedTokenizer:
    """Its ids are rearranged to put the special tokens where ours are.

    The embedding's rows are rearranged to match, so the core needs no setting for them.
    """

    def __init__(self, tokenizer: Any, side: Side) -> None:
        self.tokenizer = tokenizer
        self._encode = TextEncoder(tokenizer, side)
        self.their_ids = list(range(rows_needed(tokenizer)))  # by our id
        for ours, theirs in (
            (PAD, tokenizer.pad_token_id),
            (UNK, tokenizer.unk_token_id),
            (BOS, tokenizer.bos_token_id),
            (EOS, tokenizer.eos_token_id),
        ):
            if theirs is not None:
                place = self.their_ids.index(theirs)
                self.their_ids[place], self.their_ids[ours] = self.their_ids[ours], theirs
        self._our_ids = {theirs: ours for ours, theirs in enumerate(self.their_ids)}
        self._keeps_newlines = "\n" in tokenizer.decode(self._encode("a\nb"))

    def __len__(self) -> int:
        return len(self.their_ids)

    def our_ids(self, their_ids: Iterable[int]) -> list[int]:
        return [self._our_ids.get(index, index) for index in their_ids]

    def encode(self, text: str, limit: int | None = None) -> list[int]:
        text = text if self._keeps_newlines else text.replace("\n", " ")
        return self.our_ids(self._encode(text, limit))

    def decode(self, ids: Iterable[int]) -> str:
        theirs = [self.their_ids[index] for index in ids if index < len(self)]
        return self.tokenizer.decode(theirs, skip_special_tokens=True).strip()

    def token_texts(self) -> list[str]:
        return [self.decode([index]) for index in range(len(self))]

    def files(self, name: str) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as folder, os_errors(Path(folder)):
            self.tokenizer.save_pretrained(folder)
            return {f"{name}/{path.name}": path.read_bytes() for path in Path(folder).iterdir()}

    @classmethod
    def load(cls, path: str) -> "PretrainedTokenizer":
        # Given as an absolute path, a missing folder is not mistaken for a name on the hub.
        tokenizer = read_tokenizer(str(Path(path).resolve()))
        return cls(tokenizer, "target" if path.endswith(entry_name("target")) else "source")
