"""A corpus in figures: Table 1 of Zhu et al. 2019, and the lengths of segments."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ncls_cli.jsonl import Record
from ncls_cli.records import TEXT_FIELDS, Source, Text, get_segments, join_segments
from ncls_cli.text.script import Script, choose_script, text_length
from ncls_cli.text.sentences import sentence_spans
from ncls_cli.text.words import word_spans


@dataclass
class _FieldCounts:
    scripts: Counter[Script] = field(default_factory=Counter)
    lengths: Counter[Script] = field(default_factory=Counter)  # of all texts, in each script's unit
    records: int = 0
    sentences: int = 0
    segment_lengths: Counter[int] = field(default_factory=Counter)

    def add(self, text: Text, language: str | None) -> None:
        whole = join_segments(text)
        self.records += 1
        self.sentences += sum(1 for _ in sentence_spans(whole))
        self.lengths.update({script: text_length(whole, script) for script in Script})
        if whole.strip():
            self.scripts[choose_script(language, whole)] += 1
        if isinstance(text, list):
            self.segment_lengths.update(sum(1 for _ in word_spans(s, language)) for s in text)

    def figures(self) -> Record:
        script = max((Script.SPACED, Script.HAN), key=self.scripts.__getitem__)
        length = self.lengths[script]
        figures: Record = {
            "count": self.records,
            "unit": "char" if script == Script.HAN else "word",
            "mean_length": round(length / self.records, 2),
            "mean_sentences": round(self.sentences / self.records, 2),
            "mean_sentence_length": round(length / max(self.sentences, 1), 2),
        }
        if segments := self.segment_lengths:
            words = sum(size * count for size, count in segments.items())
            figures["segments"] = {
                "count": segments.total(),
                "min_length": min(segments),
                "mean_length": round(words / segments.total(), 2),
                "max_length": max(segments),
            }
        return figures


def corpus_statistics(source: Source, fields: Sequence[str], language: str | None) -> Record:
    """Count the lengths and sentences of the named fields, or else of every standard one."""

    def parse(record: Record) -> dict[str, Text]:
        names = fields or [name for name in TEXT_FIELDS if name in record] or ["document"]
        return {name: get_segments(record, name) for name in names}

    tallies: dict[str, _FieldCounts] = defaultdict(_FieldCounts)
    count = 0
    for texts in source.read(parse):
        count += 1
        for name, text in texts.items():
            tallies[name].add(text, language)
    by_field = {name: tally.figures() for name, tally in tallies.items()}
    return {"file": source.name, "count": count, "fields": by_field}
