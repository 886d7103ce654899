"""Scores of whole files: each metric with its interval, the signature, and paired comparison."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product

import numpy as np

from ncls_cli import __version__
from ncls_cli.errors import NclsError
from ncls_cli.jsonl import Record
from ncls_cli.metrics import diagnostics
from ncls_cli.metrics.bootstrap import interval, p_value, resampled_sums
from ncls_cli.metrics.metric import Item, Metric, MetricOptions, make_metric
from ncls_cli.metrics.realignment import recut, reference_segments
from ncls_cli.records import Source, get_segments, get_text, join_segments
from ncls_cli.text.script import choose_script

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: np.ndarray
    digits: int


@dataclass(frozen=True)
class Scorer:
    field: str = "output"
    references: Sequence[str] = ("target",)
    metrics: Sequence[str] = ("rouge",)
    options: MetricOptions = dataclasses.field(default_factory=MetricOptions)
    realign: bool = False
    samples: int = 1000
    seed: int = 1

    @cached_property
    def opened(self) -> dict[str, Metric]:
        names = sorted(dict.fromkeys(self.metrics), key=lambda name: name != "rouge")
        return {name: make_metric(name, self.options) for name in names}

    @property
    def labels(self) -> dict[str, str]:
        """The keys of the scores, and what people call them."""
        return {key: label for each in self.opened.values() for key, label in each.labels.items()}

    @cached_property
    def used_references(self) -> Sequence[str]:
        needed = self.realign or any(metric.needs_references for metric in self.opened.values())
        return self.references if needed else ()

    @cached_property
    def _unused_references(self) -> list[str]:
        """To warn of, once: the name that `import --format parallel` gives a second reference."""
        return ["target_2"] if list(self.references) == ["target"] else []

    def read(self, record: Record) -> list[Item]:
        if self._unused_references and self._unused_references[0] in record:
            name = self._unused_references.pop()
            log.warning('"%s" is not used without --reference target --reference %s', name, name)
        output = get_text(record, self.field)
        metrics = self.opened.values()
        references = [get_segments(record, name, "--reference") for name in self.used_references]
        needs_document = any(metric.needs_document for metric in metrics)
        document = get_text(record, "document", "ncls import --map") if needs_document else ""
        whole = list(map(join_segments, references))
        script = choose_script(self.options.language, *whole, output)
        pairs = [(output, whole)]
        if self.realign:
            segments = reference_segments(references)
            pairs = list(zip(recut(output, segments), segments, strict=True))
        items = [Item(*pair, script, document, record.get("id")) for pair in pairs]
        for metric, item in product(metrics, items):
            metric.check(item)
        return items

    def per_record(self, records: Sequence[list[Item]]) -> list[Record]:
        """A metric that `needs_all_records` must be given them at once."""
        results: list[Record] = [{} for _ in records]
        for metric, script in product(self.opened.values(), {items[0].script for items in records}):
            places = [place for place, items in enumerate(records) if items[0].script == script]
            rows = iter(metric.statistics([item for place in places for item in records[place]]))
            for place in places:
                scores = metric.record_scores(np.sum([next(rows) for _ in records[place]], axis=0))
                for key, score in zip(metric.labels, scores.tolist(), strict=True):
                    results[place][key] = round(score, metric.digits)
        return results

    def compare(self, sources: Sequence[Source]) -> list[Record]:
        """A record for each source. Those after the first are tested against it."""
        records = [list(source.read(self.read)) for source in sources]
        return self.compare_read([source.name for source in sources], records)

    def compare_read(self, names: Sequence[str], records: list[list[list[Item]]]) -> list[Record]:
        """The same, given what `read` made of each record of each source."""
        systems = [list(chain.from_iterable(each)) for each in records]
        for name, items in zip(names, systems, strict=True):
            if not items:
                raise NclsError(f"{name}: there are no records to score")
        for name, each in zip(names, records, strict=True):
            _check_correspondence(names[0], records[0], name, each)
        results = []
        baseline: dict[str, Estimate] = {}
        for name, items in zip(names, systems, strict=True):
            estimates, signature = self._estimate(items)
            result: Record = {"file": name}
            result |= {key: round(each.value, each.digits) for key, each in estimates.items()}
            result["count"] = len(records[0])
            if self.realign:
                result["segments"] = len(items)
            result["ci"] = {
                key: [round(end, each.digits) for end in interval(each.resampled)]
                for key, each in estimates.items()
            }
            if baseline:
                result["p_value"] = {
                    key: _significance(baseline[key], each) for key, each in estimates.items()
                }
            baseline = baseline or estimates
            results.append({**result, **_diagnose(name, items), "signature": signature})
        return results

    def _estimate(self, items: Sequence[Item]) -> tuple[dict[str, Estimate], str]:
        estimates, parts = {}, []
        for name, metric in self.opened.items():
            rows = metric.statistics(items)
            values = metric.scores(rows.sum(axis=0)).tolist()
            resampled = metric.scores(np.array([*resampled_sums(rows, self.samples, self.seed)]))
            for key, value, column in zip(metric.labels, values, resampled.T, strict=True):
                estimates[key] = Estimate(value, column, metric.digits)
            parts.append(f"{name}({metric.signature(items)})")
        language = self.options.language or "auto=" + "+".join(sorted({i.script for i in items}))
        parts += [f"lang:{language}", f"nrefs:{len(items[0].references)}"]
        parts += ["realign:yes"] if self.realign else []
        parts += [f"bootstrap:{self.samples}", f"seed:{self.seed}", f"version:{__version__}"]
        return estimates, "|".join(parts)


def _significance(baseline: Estimate, other: Estimate) -> float:
    chance = p_value(other.value - baseline.value, other.resampled - baseline.resampled)
    return float(f"{chance:.3g}")


def _diagnose(name: str, items: Sequence[Item]) -> dict[str, float]:
    rows = np.array([diagnostics.diagnose(i.output, i.references, i.script) for i in items])
    warn_of_mismatches(name, count_mismatches(items), len(items))
    return {
        key: round(float(mean), 2)
        for key, mean in zip(diagnostics.LABELS, rows.mean(axis=0), strict=True)
    }


def count_mismatches(items: Sequence[Item]) -> Counter[str]:
    """Signs that the wrong fields are being compared."""
    items = [item for item in items if item.references]
    return Counter(
        {
            "have an output in a different script from the reference": sum(
                diagnostics.in_wrong_script(item.output, item.references[0]) for item in items
            ),
            "have an empty reference": sum(not "".join(item.references).strip() for item in items),
        }
    )


def warn_of_mismatches(name: str, mismatches: Counter[str], total: int) -> None:
    for what, count in (+mismatches).items():
        log.warning("%s: %d of %d records %s", name, count, total, what)


def _check_correspondence(
    first_name: str, first: Sequence[list[Item]], name: str, records: Sequence[list[Item]]
) -> None:
    def reference_words(items: list[Item]) -> list[list[str]]:
        return [text.split() for item in items for text in item.references]

    problem = f"{name} does not correspond to {first_name}"
    if len(records) != len(first):
        raise NclsError(f"{problem}: it has {len(records)} records, and not {len(first)}")
    for number, (theirs, ours) in enumerate(zip(first, records, strict=True), 1):
        if None not in (theirs[0].id, ours[0].id) and theirs[0].id != ours[0].id:
            raise NclsError(f"{problem}: record {number} has another id")
        if reference_words(theirs) != reference_words(ours):
            raise NclsError(f"{problem}: record {number} has another reference")
