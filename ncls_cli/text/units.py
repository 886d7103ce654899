"""Text as space-separated characters, words or subwords, for other tools to read."""

from collections.abc import Callable, Iterable
from functools import partial

from ncls_cli.errors import NclsError
from ncls_cli.text.vocabulary import Unit, Vocabulary
from ncls_cli.text.words import split_words


def make_spacer(unit: Unit, language: str | None, subwords_path: str) -> Callable[[str], str]:
    """A function that puts a space between tokens, and keeps the text's lines."""
    split: Callable[[str], Iterable[str]]
    if unit == "subword":
        vocabulary = Vocabulary.load(subwords_path)
        if vocabulary.unit != "subword":
            raise NclsError(f"{subwords_path} holds {vocabulary.unit} tokens, not subwords")
        split = vocabulary.pieces
    elif unit == "word":
        split = partial(split_words, language=language)
    else:
        split = _characters
    return lambda text: "\n".join(
        " ".join(split(line)) for line in text.split("\n") if line.strip()
    )


def _characters(line: str) -> str:
    return "".join(line.split())
