"""Write what every stage draws on: python -m recipes.starter.sources CORPORA ARXIV DATA

DATA has the pairs.jsonl of recipes.starter.pairs. This adds the dictionary's terms, the papers,
the news that has no translation, and the records that a stage is validated on.
"""

import argparse
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from ncls_cli.jsonl import Record
from ncls_cli.text.sentences import split_sentences
from recipes.arxiv import DIRECTIONS, common_words, sentence_case
from recipes.starter import cleaning
from recipes.starter.corpora import HEADLINE_SOURCES, Corpora, read, write

_VALID_PAIRS = 2000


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


def papers(corpora: Corpora, source: str, target: str, common: set[str]) -> Iterator[Record]:
    yield from corpora.papers(f"{source}2{target}/train")
    if source == "zh":
        for paper in corpora.unseen(corpora.corpus("chinaxiv-zh-en"), "document", "summary"):
            yield {**paper, "target": sentence_case(paper["target"], common)}


def write_terms(corpora: Corpora, data: Path) -> None:
    entries = list(corpora.corpus("dictionary-en-zh"))
    terms = list(dict.fromkeys(pair for e in entries for pair in cleaning.dictionary_pairs(e)))
    write(data / "lexicon.jsonl", ({"en": en, "zh": zh} for en, zh in terms))
    # A glossary has nouns and names, and seldom the short words that hold a sentence together.
    nouns = ({"en": en, "zh": zh} for en, zh in terms if len(en) > 5 and len(zh) > 1)
    write(data / "glossary.jsonl", nouns)
    for source, target in DIRECTIONS:
        write(data / f"{source}2{target}/words.jsonl", first_senses(entries, source))


def write_validation(corpora: Corpora, data: Path) -> None:
    pairs = corpora.valid_pairs()
    pairs = random.Random(0).sample(pairs, min(_VALID_PAIRS, len(pairs)))
    for source, target in DIRECTIONS:
        held_out = ({"document": pair[source], "target": pair[target]} for pair in pairs)
        write(data / f"{source}2{target}/sentences-valid.jsonl", held_out)
        papers = corpora.papers(f"{source}2{target}/valid")
        write(data / f"{source}2{target}/papers-valid.jsonl", papers)
    news = [story for story in corpora.corpus("news-en-zh") if story["split"] == "valid"]
    write(data / "en2zh/news-valid.jsonl", news)
    translated = [story for story in news if story.get("document_zh")]
    write(
        data / "zh2en/news-valid.jsonl",
        ({"document": story["document_zh"], "target": story["summary"]} for story in translated),
    )


def write_all(corpora: Corpora, data: Path) -> None:
    pairs = read(data / "pairs.jsonl")
    common = common_words(pair["en"] for pair in pairs if pair["source"] not in HEADLINE_SOURCES)
    write_terms(corpora, data)
    write_validation(corpora, data)
    for source, target in DIRECTIONS:
        direction = f"{source}2{target}"
        titles = "cased-titles" if source == "en" else "titles"
        write(data / direction / "papers.jsonl", papers(corpora, source, target, common))
        write(data / direction / "titles.jsonl", corpora.papers(f"{direction}/{titles}"))
        write(data / f"news-{source}.jsonl", monolingual_news(corpora, source))
    write(data / "common-words.jsonl", ({"word": word} for word in sorted(common)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of NAME.jsonl.xz")
    parser.add_argument("arxiv", type=Path, help="what recipes.arxiv wrote")
    parser.add_argument("data", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    write_all(Corpora(arguments.corpora, arguments.arxiv), arguments.data)


if __name__ == "__main__":
    main()
