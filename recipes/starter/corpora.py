"""The corpora that starter learns from. docs/starter.md lists them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ncls_cli.files import open_for_writing
from ncls_cli.jsonl import Record
from ncls_cli.records import Source, write_records
from recipes.starter.cleaning import clean, fingerprint

VALID_SOURCE = "wmt18_20_news"  # among the pairs of parallel-en-zh
HEADLINE_SOURCES = ("news-headlines", "tech-headlines")


@dataclass
class Corpora:
    folder: Path  # of NAME.jsonl.xz
    arxiv: Path  # what recipes.arxiv wrote

    def corpus(self, name: str) -> Iterator[Record]:
        return _cleaned(self.folder / f"{name}.jsonl.xz")

    def papers(self, name: str) -> Iterator[Record]:
        return _cleaned(self.arxiv / f"{name}.jsonl")

    def valid_pairs(self) -> list[Record]:
        return [r for r in self.corpus("parallel-en-zh") if r["id"].startswith(VALID_SOURCE)]

    def unseen(self, records: Iterable[Record], *fields: str) -> Iterator[Record]:
        """The training records, without those that repeat another or a held-out one."""
        seen = set(self._held_out)
        for record in records:
            prints = {fingerprint(record[field]) for field in fields}
            if record.get("split", "train") == "train" and not prints & seen:
                seen |= prints
                yield record

    @cached_property
    def _held_out(self) -> set[str]:
        records = [*self.papers("en2zh/valid"), *self.papers("en2zh/test"), *self.valid_pairs()]
        records += [*self.papers("zh2en/valid"), *self.papers("zh2en/test")]
        for name in ("news-en-zh", "chinaxiv-zh-en", "milwatch-zh-en"):
            records += [record for record in self.corpus(name) if record["split"] != "train"]
        fields = ("document", "summary", "target", "en", "zh", "title", "title_en")
        return {fingerprint(r[field]) for r in records for field in fields if field in r}


def read(path: Path) -> Iterator[Record]:
    return Source([str(path)]).read(dict)


def write(path: Path, records: Iterable[Record]) -> None:
    with open_for_writing(path) as stream:
        write_records(records, stream)


def _cleaned(path: Path) -> Iterator[Record]:
    for record in read(path):
        yield {key: clean(text) for key, text in record.items() if isinstance(text, str)}
