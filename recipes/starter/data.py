"""Write starter's training data: python -m recipes.starter.data CORPORA ARXIV_RECORDS OUT

docs/starter.md lists the corpora. Nothing from a valid or test split goes into a training file.
"""

import argparse
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ncls_cli.files import open_for_writing
from ncls_cli.jsonl import Record
from ncls_cli.records import Source, write_records
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.words import join_words
from recipes.arxiv import DIRECTIONS, common_words, sentence_case
from recipes.starter import cleaning
from recipes.starter.cleaning import clean, fingerprint, house_style
from recipes.starter.masking import Masker

# How often a source's pairs are written, on average. General news is scarce, and so comes first.
# A source that is not here is left out, as are those whose terms allow only research.
_WEIGHTS = {
    **{"news-blurbs": 2.0, "news-documents": 2.0, "pud": 3.0, "news-headlines": 1.0},
    **{"mfa": 0.8, "taiwan-md": 0.8, "mlqe": 1.0, "tico19": 1.0, "plurality": 1.0},
    **{"tatoeba": 1.0, "xc-translate": 0.5, "tech-headlines": 0.5, "horizon": 0.2},
    **{"taiwan-law": 0.15, "names": 1.0, "arxiv-sentences": 0.02},
}
_HEADLINES = ("news-headlines", "tech-headlines")
_VALID_SOURCE, _VALID_PAIRS = "wmt18_20_news", 1000
_LEAST_SUPPORT = 0.25  # a headline that its document does not bear out teaches invention
# How many other stories follow a story's opening, each as likely as the next.
_FOLLOWING = (0, 0, 0, 0, 0, 1, 1, 2, 3, 7)
# How many sentences of an abstract are read. Its title mostly comes from the first few.
_ABSTRACT_SENTENCES = (2, 2, 3, 3, 3, 4, 99)


@dataclass
class Writer:
    corpora: Path
    arxiv: Path
    out: Path
    rng: random.Random

    def __post_init__(self) -> None:
        entries = list(self.corpus("dictionary-en-zh"))
        self.names = [e for e in entries if e["id"].startswith("names-")]
        self.terms = list(dict.fromkeys(p for e in entries for p in cleaning.dictionary_pairs(e)))
        self.mask = Masker(self.terms, self.rng)
        self.news = list(self.corpus("news-en-zh"))
        self.chinaxiv = list(self.corpus("chinaxiv-zh-en"))
        self.parallel = [*self.corpus("parallel-wide"), *self.corpus("parallel-en-zh")]
        self.valid = [r for r in self.parallel if r["id"].startswith(_VALID_SOURCE)]
        held_out = [r for r in (*self.news, *self.chinaxiv) if r["split"] != "train"]
        held_out += [*self.papers("en2zh/valid"), *self.papers("en2zh/test"), *self.valid]
        fields = ("document", "summary", "target", "en", "zh")
        self.held_out = {fingerprint(r[f]) for r in held_out for f in fields if f in r}
        self.common = common_words(r["en"] for r in self.parallel if "headlines" not in r["id"])

    def corpus(self, name: str) -> Iterator[Record]:
        return _read(self.corpora / f"{name}.jsonl.xz")

    def papers(self, name: str) -> Iterator[Record]:
        return _read(self.arxiv / f"{name}.jsonl")

    def write(self, name: str, records: Iterable[Record]) -> None:
        with open_for_writing(self.out / f"{name}.jsonl") as stream:
            write_records(records, stream)

    def unseen(self, records: Iterable[Record], *fields: str) -> Iterator[Record]:
        """The training records, without those that repeat another or a held-out one."""
        seen = set(self.held_out)
        for record in records:
            prints = {fingerprint(record[field]) for field in fields}
            if record.get("split", "train") == "train" and not prints & seen:
                seen |= prints
                yield record

    def example(self, source: str, target: str, /, **texts: str) -> Record:
        """`texts` are a document, and its target or its summary or both."""
        for field, language in (("target", target), ("summary", source)):
            if field in texts:
                texts[field] = house_style(texts[field], language)
        texts = self.mask(texts)
        if source == "zh" and self.rng.random() < 0.2:
            texts["document"] = cleaning.space_out(texts["document"])
        return dict(texts)

    def write_all(self) -> None:
        self.write_translations()
        self.write_papers()
        self.write_news()
        self.write("lexicon", ({"en": en, "zh": zh} for en, zh in self.terms))

    def write_translations(self) -> None:
        pairs = list(self.unseen(self._pairs(), "en", "zh"))
        valid = self.rng.sample(self.valid, min(_VALID_PAIRS, len(self.valid)))
        for source, target in DIRECTIONS:
            examples = []
            for pair in pairs:
                text = pair[target]
                if target == "en" and pair["source"] in _HEADLINES:
                    text = sentence_case(text, self.common)
                for _ in range(int(_WEIGHTS[pair["source"]] + self.rng.random())):
                    examples.append(
                        self.example(source, target, document=pair[source], target=text)
                    )
            self.write(f"{source}2{target}/sentences", examples)
            self.write(
                f"{source}2{target}/sentences-valid",
                ({"document": pair[source], "target": pair[target]} for pair in valid),
            )

    def _pairs(self) -> Iterator[Record]:
        found = [(r["id"].rsplit("-", 1)[0], r["en"], r["zh"]) for r in self.parallel + self.names]
        for record in self.unseen(self.news, "document", "summary"):
            found.append(("news-headlines", record["summary"], record["target"]))
            if record.get("document_zh"):
                found.append(("news-documents", record["document"], record["document_zh"]))
        papers = self.papers("en2zh/sentences")
        found += [("arxiv-sentences", record["document"], record["target"]) for record in papers]
        for source, en, zh in found:
            if source in _WEIGHTS and cleaning.is_translation(en, zh):
                en = join_words(en.split()) if source == "mlqe" else en  # it is tokenised
                yield {"source": source, "en": en, "zh": zh}

    def write_papers(self) -> None:
        for source, target in DIRECTIONS:
            folder = f"{source}2{target}"
            papers = list(self.papers(f"{folder}/train"))
            titles = list(self.papers(f"{folder}/{'cased-titles' if source == 'en' else 'titles'}"))
            if source == "zh":
                others = self.unseen(self.chinaxiv, "document", "summary")
                papers += [{**r, "target": sentence_case(r["target"], self.common)} for r in others]
            abstracts = []
            for paper in papers:
                count = self.rng.choice(_ABSTRACT_SENTENCES)
                text = _join(split_sentences(paper["document"])[:count], source)
                written = {field: paper[field] for field in ("summary", "target")}
                abstracts.append(self.example(source, target, document=text, **written))
            self.write(f"{folder}/abstracts", abstracts)
            self.write(
                f"{folder}/titles",
                (
                    self.example(source, target, document=r["document"], target=r["target"])
                    for r in titles
                ),
            )

    def write_news(self) -> None:
        english = _supported(self.unseen(self.news, "document", "summary"))
        for story in english:
            story["summary"] = sentence_case(story["summary"], self.common)
        self.write("en2zh/news", self._articles(english, "en", "zh"))
        translated = [
            {"document": r["document_zh"], "summary": r["target"], "target": r["summary"]}
            for r in english
            if r.get("document_zh")
        ]
        self.write("zh2en/translated-news", self._articles(translated, "zh", "en"))
        chinese = _supported(self.unseen(self.corpus("news-zh"), "document", "summary"))
        for story in chinese:
            story["document"] = story["document"].removesuffix("...").strip()
            story["document"] += "。" * story["document"][-1:].isalnum()
        self.rng.shuffle(chinese)
        self.write("zh2en/monolingual-news", self._articles(chinese, "zh", "en"))

        # A model will translate these, so that real English headlines have Chinese documents too.
        self.write(
            "zh2en/english-news",
            (
                {
                    "document": story["document"],
                    "summary": house_style(story["target"], "zh"),
                    "target": house_style(story["summary"], "en"),
                }
                for story in english
                if not story.get("document_zh")
            ),
        )

        valid = [record for record in self.news if record["split"] == "valid"]
        self.write("en2zh/news-valid", valid)
        self.write(
            "zh2en/news-valid",
            (
                {"document": r["document_zh"], "summary": r["target"], "target": r["summary"]}
                for r in valid
                if r.get("document_zh")
            ),
        )

    def _articles(self, stories: list[Record], source: str, target: str) -> Iterator[Record]:
        """The corpora have only openings. Without long news, a long text would mean a paper."""
        for story in stories:
            following = self.rng.choices(stories, k=self.rng.choice(_FOLLOWING))
            text = _join([each["document"] for each in (story, *following)], source)
            written = {field: story[field] for field in ("summary", "target") if field in story}
            yield self.example(source, target, document=text, **written)


def _supported(stories: Iterable[Record]) -> list[Record]:
    return [
        dict(story)
        for story in stories
        if cleaning.support(story["summary"], story["document"]) >= _LEAST_SUPPORT
    ]


def _join(sentences: list[str], language: str) -> str:
    return ("" if language == "zh" else " ").join(sentences)


def _read(path: Path) -> Iterator[Record]:
    for record in Source([str(path)]).read(dict):
        yield {key: clean(text) for key, text in record.items() if isinstance(text, str)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of NAME.jsonl.xz")
    parser.add_argument("arxiv", type=Path, help="what recipes.arxiv wrote")
    parser.add_argument("out", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    Writer(arguments.corpora, arguments.arxiv, arguments.out, random.Random(0)).write_all()


if __name__ == "__main__":
    main()
