"""One split of a corpus, on stdout: python -m recipes.starter.held_out CORPORA ARXIV NAME SPLIT

NAME is a corpus that has a `split` field. Or it is arxiv, sentences or articles with a direction,
such as arxiv-en2zh. The last two are NTREX's, and an article's target is its translated headline.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from ncls_cli.jsonl import Record
from ncls_cli.records import Source, write_records


def held_out(corpora: Path, arxiv: Path, name: str, split: str) -> Iterator[Record]:
    kind, _, direction = name.partition("-")
    source, _, target = direction.partition("2")
    if kind == "arxiv":
        yield from _read(arxiv / direction / f"{split}.jsonl")
    elif kind == "sentences" and split == "valid":
        yield from _read(arxiv.with_name("starter") / direction / "sentences-valid.jsonl")
    elif kind == "sentences":
        for article in _read(corpora / "ntrex.jsonl.xz"):
            for text, translation in zip(article[source], article[target], strict=True):
                yield {"document": text, "target": translation}
    elif kind == "articles":
        for article in _read(corpora / "ntrex.jsonl.xz"):
            body = ("" if source == "zh" else " ").join(article[source][1:])
            yield {"document": body, "summary": article[source][0], "target": article[target][0]}
    else:
        yield from (r for r in _read(corpora / f"{name}.jsonl.xz") if r["split"] == split)


def _read(path: Path) -> Iterator[Record]:
    return Source([str(path)]).read(dict)


if __name__ == "__main__":
    corpora, arxiv, name, split = sys.argv[1:]
    write_records(held_out(Path(corpora), Path(arxiv), name, split))
