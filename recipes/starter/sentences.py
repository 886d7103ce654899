"""Write the first stage's data: python -m recipes.starter.sentences CORPORA ARXIV DATA

DATA has the pairs.jsonl of recipes.starter.pairs. This adds the sentences of each direction, the
dictionary's terms, and the news that the first stage will back-translate.
"""

import argparse
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from ncls_cli.jsonl import Record
from ncls_cli.text.sentences import split_sentences
from recipes.arxiv import DIRECTIONS, common_words
from recipes.starter import cleaning
from recipes.starter.augmentation import Masker, as_typed, with_other_numbers
from recipes.starter.cleaning import house_style
from recipes.starter.corpora import Corpora, read, write

# How often a source's pairs are written on average, into Chinese and into English. News comes
# first, and a side that people wrote counts for more as a target than one that a machine did.
_WEIGHTS = {
    "world": (2, 3),
    "cctv": (2, 2),
    "news-blurbs": (3, 4),
    "news-documents": (3, 4),
    "news-headlines": (1.5, 1.5),
    "pud": (4, 4),
    "mfa": (1.5, 2),
    "milwatch": (1, 1.5),
    "mlqe": (2, 2),
    "tico19": (2, 2),
    "usage": (2, 1.5),
    "talks": (1, 1),
    "tatoeba": (1, 1),
    "xc-translate": (1, 1),
    "tech-headlines": (1, 1),
    "plurality": (1, 1),
    "horizon": (0.7, 0.7),
    "taiwan-md": (1, 1.5),
    "taiwan-law": (0.2, 0.5),
    "arxiv-sentences": (0.15, 0.15),
    "dictionary": (1, 1),
}
_HEADLINES = ("news-headlines", "tech-headlines")
_VALID_PAIRS = 2000
_MASKED_SHARE = 0.04
_CAPITALS_SHARE = 0.05  # of the short English sources, which get a copy in capitals
_SHORT = 120  # characters
_RENUMBERED_SHARE = 0.5  # of the pairs that have numbers, which get a copy with others


def examples(
    pairs: Iterable[Record], source: str, target: str, mask: Masker, rng: random.Random
) -> Iterator[Record]:
    for pair in pairs:
        text, translation = house_style(pair[source], source), house_style(pair[target], target)
        count = int(_WEIGHTS[pair["source"]][target == "en"] + rng.random())
        if not count:
            continue
        copies = [(text, translation)]
        copies += [with_other_numbers(text, translation, source, rng) for _ in range(count - 1)]
        if rng.random() < _RENUMBERED_SHARE:
            other = with_other_numbers(text, translation, source, rng)
            if other != copies[0]:
                copies.append(other)
        if source == "en" and len(text) < _SHORT and rng.random() < _CAPITALS_SHARE:
            copies.append((text.upper(), translation))
        for document, written in copies:
            example = {"document": document, "target": written}
            if rng.random() < _MASKED_SHARE:
                example = mask(example)
            yield {**example, "document": as_typed(example["document"], source, rng)}


def first_senses(entries: Iterable[Record], source: str) -> Iterator[Record]:
    """For words that the sentences lack. Each dictionary is read in its own direction."""
    for entry in entries:
        if not entry["id"].startswith("ecdict" if source == "en" else "cedict"):
            continue
        if sense := next(cleaning.dictionary_pairs(entry), None):
            yield {"source": "dictionary", "en": sense[0], "zh": sense[1]}


def monolingual_news(corpora: Corpora, language: str) -> Iterator[Record]:
    """Stories, each with its document as a list of whole sentences."""
    name = "news-zh" if language == "zh" else "news-en-zh"
    for story in corpora.unseen(corpora.corpus(name), "document", "summary"):
        sentences = split_sentences(story["document"])
        if sentences and sentences[-1].endswith(("...", "…", "…]")):
            # A Chinese sentence may end at any of its commas.
            whole_clauses = sentences.pop().rpartition("，")[0]
            if whole_clauses:
                sentences.append(f"{whole_clauses}。")
        if sentences:
            written = {key: text for key, text in story.items() if key in ("summary", "target")}
            yield {"document": sentences, **written}


def write_all(corpora: Corpora, data: Path) -> None:
    rng = random.Random(0)
    entries = list(corpora.corpus("dictionary-en-zh"))
    terms = list(dict.fromkeys(pair for e in entries for pair in cleaning.dictionary_pairs(e)))
    mask = Masker(terms, rng)
    pairs = list(read(data / "pairs.jsonl"))
    common = common_words(pair["en"] for pair in pairs if pair["source"] not in _HEADLINES)
    valid = corpora.valid_pairs()
    valid = rng.sample(valid, min(_VALID_PAIRS, len(valid)))
    for source, target in DIRECTIONS:
        if target == "en":
            for pair in pairs:
                if pair["source"] in _HEADLINES:
                    pair["en"] = cleaning.in_sentence_case(pair["en"], common)
        folder = data / f"{source}2{target}"
        own = [*pairs, *first_senses(entries, source)]
        write(folder / "sentences.jsonl", examples(own, source, target, mask, rng))
        held_out = ({"document": pair[source], "target": pair[target]} for pair in valid)
        write(folder / "sentences-valid.jsonl", held_out)
        write(data / f"news-{source}.jsonl", monolingual_news(corpora, source))
    write(data / "common-words.jsonl", ({"word": word} for word in sorted(common)))
    write(data / "lexicon.jsonl", ({"en": en, "zh": zh} for en, zh in terms))
    # A glossary has nouns and names, and seldom the short words that hold a sentence together.
    nouns = ({"en": en, "zh": zh} for en, zh in terms if len(en) > 5 and len(zh) > 1)
    write(data / "glossary.jsonl", nouns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of NAME.jsonl.xz")
    parser.add_argument("arxiv", type=Path, help="what recipes.arxiv wrote")
    parser.add_argument("data", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    write_all(Corpora(arguments.corpora, arguments.arxiv), arguments.data)


if __name__ == "__main__":
    main()
