"""What `decode` and `translate` do to each record."""

from dataclasses import dataclass, field

from ncls_cli.backends.generator import nbest_entry
from ncls_cli.backends.runner import Runner
from ncls_cli.checking.checker import Checker, Pair, as_field, earlier_warnings
from ncls_cli.errors import BadRecord, Failure
from ncls_cli.jsonl import Record
from ncls_cli.records import Pipe, join_segments
from ncls_cli.warnings import Tally


@dataclass(frozen=True)
class Extras:
    """What to write beside each output."""

    nbest: int | None = None
    cost: bool = False
    check: bool = False


@dataclass
class ModelStep:
    runner: Runner
    pipe: Pipe
    extras: Extras = field(default_factory=Extras)
    tally: Tally = field(default_factory=Tally)

    def admit(self, record: Record) -> Record:
        """BadRecord, if it lacks what this step reads."""
        self.pipe.read(record)
        if self.extras.check:
            earlier_warnings(record)
        return record

    def __call__(self, records: list[Record]) -> list[Record | Failure]:
        texts = list(map(self.pipe.read, records))
        asked = [
            self.runner.direction_for(record, self.pipe.field or "", text)
            for record, text in zip(records, texts, strict=True)
        ]
        results = self.runner.run(texts, [direction for direction, _ in asked])
        outcomes: list[Record | Failure] = []
        for record, text, (_, warnings), result in zip(records, texts, asked, results, strict=True):
            if isinstance(result, Failure):
                outcomes.append(result)
                continue
            record = self.pipe.write(dict(record), result.output)
            warnings = result.warnings + warnings
            if self.extras.nbest:
                record["nbest"] = list(map(nbest_entry, result.sources, result.lists))
            if self.extras.cost:
                record["search_cost"] = result.cost
            if self.extras.check:
                output, source = join_segments(result.output), join_segments(text)
                translates = self.runner.job.translates
                pair = Pair(output, source, result.language, is_translation=translates)
                warnings += Checker(self.runner.job.glossary).check([pair])[0]
            if self.extras.check or as_field(warnings):
                try:
                    record["warnings"] = as_field(warnings, earlier_warnings(record))
                except BadRecord as error:
                    outcomes.append(Failure(error))
                    continue
            if result.model or warnings:
                self.tally.add(warnings)
            outcomes.append(record)
        return outcomes
