"""What ROUGE counts as a token and as a sentence, in each convention and language."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Literal, get_args

from ncls_cli.text.script import Script
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import fold_width, plain_tokens

Convention = Literal["standard", "paper"]
CONVENTIONS: tuple[Convention, ...] = get_args(Convention)

Sentences = list[list[str]]

_ASCII_TOKEN = re.compile("[a-z0-9]+")
_CHINESE_SENTENCE_END = re.compile("[。!?\n]")  # once width is folded
# The bound on a number's length keeps a long run of commas from taking quadratic time.
_PAPER_CHINESE_TOKEN = re.compile(r"[A-Za-z]+|-?[0-9,]{1,100}\.?[0-9]+|\S")


def tokenize(text: str, script: Script, convention: Convention, is_output: bool) -> Sentences:
    """Cut a text into sentences of tokens, leaving out the empty ones."""
    sentences: Iterable[list[str]]
    if convention == "standard" and script == Script.HAN:
        sentences = map(plain_tokens, _CHINESE_SENTENCE_END.split(fold_width(text)))
    elif convention == "standard":
        lines = text.split("\n") if "\n" in text.strip() else split_sentences(text)
        stem = _stemmer("NLTK_EXTENSIONS")
        sentences = (list(map(stem, plain_tokens(line))) for line in lines)
    elif script == Script.HAN:
        text = "".join(text.split()) if is_output else text
        sentences = map(_PAPER_CHINESE_TOKEN.findall, text.split("。"))
    else:
        stem = _stemmer("MARTIN_EXTENSIONS")
        # Only a full stop ends a sentence here, so the splitter is shown no other mark.
        lines = split_sentences(re.sub("[!?。！？]", " ", text.lower()))
        sentences = (list(map(stem, _ASCII_TOKEN.findall(line))) for line in lines)
    return [sentence for sentence in sentences if sentence]


@cache
def _stemmer(mode: str) -> Callable[[str], str]:
    """Stemming is most of rouge-score's time, and a corpus has few distinct words."""
    from nltk.stem.porter import PorterStemmer

    porter = PorterStemmer(mode)

    @lru_cache(maxsize=200_000)
    def stem(word: str) -> str:
        return porter.stem(word) if len(word) > 3 else word

    return stem
