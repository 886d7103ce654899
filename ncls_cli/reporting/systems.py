"""Several systems' outputs for the same documents, with their scores."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ncls_cli.jsonl import Record
from ncls_cli.metrics.metric import Item
from ncls_cli.metrics.scoring import Scorer
from ncls_cli.records import Source, get_text
from ncls_cli.reporting.tables import without_shared_folders
from ncls_cli.text.script import Script


class Example(NamedTuple):
    number: int  # of the record, from 1
    document: str
    references: list[str]
    script: Script  # of the references
    outputs: list[str]  # one for each system


@dataclass
class Comparison:
    names: list[str]
    results: list[Record]  # as `score` writes them
    examples: list[Example]
    labels: dict[str, str]  # of the scores, by their keys

    def best(self, key: str) -> float:
        """The highest score that any system has under this key."""
        return max(result[key] for result in self.results)

    def pairs(self) -> list[tuple[str, str, dict[str, float]]]:
        """With --all-pairs, the names and the p-values of each pair of systems."""
        return [
            (self.names[place], self.names[earlier], test["p_value"])
            for place, result in enumerate(self.results)
            for earlier, test in enumerate(result.get("comparisons", [])[:place])
        ]

    def sample(self, size: int, seed: int) -> list[Example]:
        """Draw examples at random, and return them in the order of the files."""
        drawn = random.Random(seed).sample(self.examples, min(size, len(self.examples)))
        return sorted(drawn)


def compare(sources: Sequence[Source], scorer: Scorer, names: Sequence[str] = ()) -> Comparison:
    """Score each file, and collect the examples. Documents and references are the first file's.

    Without `names`, the systems are called by their files.
    """
    examples: list[Example] = []
    outputs: list[list[str]] = []

    def parse(record: Record) -> list[Item]:
        items = scorer.read(record)
        if len(outputs) == 1:
            document = get_text(record, "document") if "document" in record else ""
            references = [get_text(record, name) for name in scorer.references_of(record)]
            examples.append(Example(len(examples) + 1, document, references, items[0].script, []))
        outputs[-1].append(get_text(record, scorer.field))
        return items

    records = []
    for source in sources:
        outputs.append([])
        records.append(list(source.read(parse)))
    results = scorer.compare_read(names or [source.name for source in sources], records)
    for example, own in zip(examples, zip(*outputs, strict=True), strict=True):
        example.outputs.extend(own)
    return Comparison(list(names) or short_names(sources), results, examples, scorer.labels)


def short_names(sources: Sequence[Source]) -> list[str]:
    """The files' names, without the folders that they all share."""
    return without_shared_folders([source.name for source in sources])
