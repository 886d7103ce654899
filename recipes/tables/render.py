"""A table in Markdown: python -m recipes.tables.render PROFILE NUMBER SCORES...

Each file is what `ncls score` wrote for one direction and one reference, and is named
NUMBER.DIRECTION.REFERENCE.jsonl. Those of Table 1 are from `ncls stats`.
"""

import sys
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ncls_cli.jsonl import Record
from ncls_cli.records import Source

_PUBLISHED = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))
_TITLES = {
    "1": "the corpora",
    "2": "Chinese monolingual summarization",
    "3": "English monolingual summarization",
    "4": "pipelines against end-to-end models",
    "5": "the round-trip filter",
    "6": "multi-task learning and copying",
}
_SYSTEMS = {
    "tetran": "TETran",
    "getran": "GETran",
    "tltran": "TLTran",
    "gltran": "GLTran",
    "filter": "Filter",
    "pseudo-filter": "Pseudo-Filter",
    "non-filter": "Non-Filter",
    "shared": "CLS+MT, one decoder",
    "copy": "TNCLS with --copy",
    "constant": "One constant title",
}
_METRICS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
_LENGTHS = ("mean_length", "mean_sentence_length", "mean_sentences")
_SIGNIFICANT = 0.05


def markdown(header: Iterable[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    names = list(header)
    yield f"| {' | '.join(names)} |"
    yield "|---" * len(names) + "|"
    for row in rows:
        yield f"| {' | '.join(row)} |"


def corpus_table(results: dict[str, list[Record]], profile: str) -> Iterator[str]:
    def row(direction: str, result: Record) -> Iterator[str]:
        split = Path(result["file"]).stem
        yield from (_direction(direction), split, f"{result['count']:,}")
        for field in ("document", "summary", "target"):
            text = result["fields"][field]
            figures = " / ".join(f"{text[key]:.1f}" for key in _LENGTHS)
            yield f"{figures} ({text['unit']}s)"
        if profile == "paper":
            yield _PUBLISHED["records"][direction][split]

    header = ["Direction", "Split", "Records", "Document", "Summary", "Target"]
    if profile == "paper":
        header.append("Records in Zhu et al.")
    rows = (row(name.split(".")[1], each) for name, splits in results.items() for each in splits)
    yield from markdown(header, rows)
    yield "\nEach text has its mean length / sentence length / number of sentences."


def score_table(results: dict[str, list[Record]], profile: str) -> Iterator[str]:
    """The first reference of a direction has the main columns, and a second has one more."""
    by_direction: dict[str, list[list[Record]]] = {}
    for name, systems in results.items():
        by_direction.setdefault(name.split(".")[1], []).append(systems)

    def row(direction: str, main: Record, *others: Record) -> Iterator[str]:
        path = Path(main["file"])
        yield from (_direction(direction), _SYSTEMS.get(path.stem, path.stem.upper()), _units(path))
        yield from (_with_interval(main, metric) for metric in _METRICS)
        yield _triple(_PUBLISHED["rouge"].get(path.parent.name, {}).get(path.stem, []))
        yield from (_triple(other[metric] for metric in _METRICS) for other in others)

    header = ["Direction", "System", "Units", *_METRICS.values()]
    header.append("Zhu et al." if profile == "paper" else "Zhu et al., on their corpora")
    if len(results) > len(by_direction):
        header.append("Against the uncorrected reference")
    rows = (
        row(direction, *system)
        for direction, references in by_direction.items()
        for system in zip(*references, strict=True)
    )
    yield from markdown(header, rows)
    yield "\nIntervals are 95%. † differs from the direction's first row at p < 0.05."


def _direction(name: str) -> str:
    return "2".join(map(str.title, name.split("2")))


def _units(outputs: Path) -> str:
    """A late-translation pipeline is named for the units of its summarizer."""
    source, target = outputs.parent.suffix[1:].split("-")
    if outputs.stem in ("getran", "constant"):
        return ""
    return source if outputs.stem in ("ms", "tltran", "gltran") else f"{source} to {target}"


def _with_interval(result: Record, metric: str) -> str:
    low, high = result["ci"][metric]
    differs = result.get("p_value", {}).get(metric, 1) < _SIGNIFICANT
    mark = " †" if differs else ""
    return f"{result[metric]:.2f} ±{(high - low) / 2:.2f}{mark}"


def _triple(scores: Iterable[float]) -> str:
    return " / ".join(f"{score:.2f}" for score in scores)


def main(profile: str, number: str, *paths: str) -> None:
    results = {Path(path).stem: list(Source([path]).read(dict)) for path in paths}
    table = corpus_table if number == "1" else score_table
    lines = table(results, profile) if results else ["It has no rows in these directions."]
    print(f"### Table {number}: {_TITLES[number]}\n", *lines, "", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
