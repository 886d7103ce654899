"""Which English stems translate each Chinese word: by dictionaries, and by IBM Model 1."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ncls_cli.checking.alignment import FUNCTION_WORDS, stem
from ncls_cli.jsonl import Record
from ncls_cli.text import lexicon
from ncls_cli.text.dictionary import LONGEST_WORD
from ncls_cli.text.script import HAN, HAN_RUN

Links = dict[str, set[str]]

_ASIDE = re.compile(r"\([^)]*\)|（[^）]*）|\[[^]]*]|<[^>]*>|\b[a-z]+\. |\\[nr]")
_CROSS_REFERENCE = re.compile(rf"[{HAN}]|^(?:surname|CL:|Taiwan pr|also pr)")
_ENGLISH_WORD = re.compile(r"(?:[a-z]\.){2,}|[a-zß-ɏ]+(?:'[a-z]+)?")
_FILLERS = {"sb", "sth", "one's", "oneself", "etc", "esp", "lit", "fig"}
_LONGEST_GLOSS = 4  # content words. A longer gloss explains, and does not translate.
_LEAST_MEETINGS = 3
_LEAST_PRODUCT, _LEAST_PROBABILITY = 0.0002, 0.001  # of the two directions, and of each


def content_stems(english: str) -> list[str]:
    words = _ENGLISH_WORD.findall(english.lower().replace("’", "'"))
    return [stem(word) for word in words if word not in FUNCTION_WORDS and word not in _FILLERS]


def dictionary_links(entries: Iterable[Record]) -> Links:
    links: Links = defaultdict(set)
    for entry in entries:
        for chinese, english in _glosses(entry):
            stems = content_stems(english)
            if len(chinese) <= LONGEST_WORD and len(stems) <= _LONGEST_GLOSS:
                links[chinese].update(stems)
    return links


def _glosses(entry: Record) -> Iterator[tuple[str, str]]:
    if entry["id"].startswith("ecdict"):
        for chinese in HAN_RUN.findall(_ASIDE.sub(" ", entry["zh"])):
            yield (
                chinese[:-1] if len(chinese) > 2 and chinese[-1] in "的地" else chinese,
                entry["en"],
            )
    elif HAN_RUN.fullmatch(entry["zh"]):
        for gloss in re.split("[/;]", _ASIDE.sub("", entry["en"])):
            if not _CROSS_REFERENCE.search(gloss.strip()):
                yield entry["zh"], gloss.partition(",")[0]  # not the France of "Paris, France"


def learned_links(pairs: Sequence[tuple[list[str], str]]) -> Links:
    """Of Chinese sentences that are cut into words, and their English."""
    ids = {"": 0}

    def numbered(words: Iterable[str]) -> list[int]:
        return [0, *(ids.setdefault(word, len(ids)) for word in dict.fromkeys(words))]

    found = lexicon.align(
        (numbered(w for w in words if w not in FUNCTION_WORDS), numbered(content_stems(english)))
        for words, english in pairs
    )
    kept = found.meetings >= _LEAST_MEETINGS
    kept &= found.probabilities.prod(axis=0) >= _LEAST_PRODUCT
    kept &= found.probabilities.min(axis=0) >= _LEAST_PROBABILITY
    names = list(ids)
    links: Links = defaultdict(set)
    for key in found.keys[kept].tolist():
        chinese, english = names[key >> 32], names[key & 0xFFFFFFFF]
        if chinese and english:
            links[chinese].add(english)
    return links


def name_stems(sentences: Iterable[str]) -> tuple[set[str], set[str]]:
    """The stems that have a capital wherever they stand, and those that are ordinary words."""
    capitals, lower = Counter[str](), Counter[str]()
    for sentence in sentences:
        words = re.findall(r"(?<=[a-z,] )[A-Za-zÀ-ɏ]{2,}", sentence)
        if 2 * sum(map(str.islower, words)) > len(words):  # not a headline in title case
            for word in words:
                (lower if word.islower() else capitals)[stem(word.lower())] += 1
    names = {key for key, count in capitals.items() if count > 9 * lower[key]}
    return names, set(lower) - names
