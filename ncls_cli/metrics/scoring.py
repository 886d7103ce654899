"""Scores of whole files: each metric with its interval, the signature, and paired comparison."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from ncls_cli import __version__
from ncls_cli.errors import NclsError
from ncls_cli.jsonl import Record
from ncls_cli.metrics import diagnostics
from ncls_cli.metrics.bootstrap import interval, p_value, resampled_sums
from ncls_cli.metrics.realignment import recut, reference_segments
from ncls_cli.metrics.rouge import ROUGE_KEYS, Rouge
from ncls_cli.metrics.rouge_tokens import Convention
from ncls_cli.metrics.translation import CorpusMetric, make_metric
from ncls_cli.records import Source, get_segments, get_text, join_segments
from ncls_cli.text.languages import base_language
from ncls_cli.text.script import Script, choose_script

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    """One record, or one realigned segment, reduced to what scoring needs."""

    id: object
    output: str
    references: list[str]
    script: Script
    rouge: list[float]


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: np.ndarray


@dataclass(frozen=True)
class Scorer:
    field: str = "output"
    references: Sequence[str] = ("target",)
    metrics: Sequence[str] = ("rouge",)
    convention: Convention = "standard"
    language: str | None = None
    lowercase: bool = False
    realign: bool = False
    samples: int = 1000
    seed: int = 1

    @cached_property
    def _rouge(self) -> Rouge:
        return Rouge(self.convention)

    @cached_property
    def _unused_references(self) -> list[str]:
        """To warn of, once: the name that `import --format parallel` gives a second reference."""
        return ["target_2"] if list(self.references) == ["target"] else []

    def read(self, record: Record) -> list[Item]:
        if self._unused_references and self._unused_references[0] in record:
            name = self._unused_references.pop()
            log.warning('"%s" is not used without --reference target --reference %s', name, name)
        output = get_text(record, self.field)
        references = [get_segments(record, name, "--reference") for name in self.references]
        whole = list(map(join_segments, references))
        script = choose_script(self.language, *whole, output)
        pairs = [(output, whole)]
        if self.realign:
            segments = reference_segments(references)
            pairs = list(zip(recut(output, segments), segments, strict=True))
        rouge = self._rouge.score if "rouge" in self.metrics else lambda *_: []
        return [Item(record.get("id"), *pair, script, rouge(*pair, script)) for pair in pairs]

    def per_record(self, records: Sequence[list[Item]]) -> list[Record]:
        """NIST weighs n-grams by all the references, so it must be given every record at once."""
        results = []
        for items in records:
            means = 100 * np.mean([item.rouge for item in items], axis=0)
            results.append(
                {k: round(v, 2) for k, v in zip(ROUGE_KEYS, means.tolist(), strict=False)}
            )
        for script in {items[0].script for items in records}:
            places = [place for place, items in enumerate(records) if items[0].script == script]
            pairs = [(item.output, item.references) for place in places for item in records[place]]
            for name, metric in self._corpus_metrics(script, one_record=True).items():
                rows = iter(metric.statistics(pairs))
                for place in places:
                    sums = np.sum([next(rows) for _ in records[place]], axis=0).tolist()
                    results[place][name] = round(metric.score(sums), _digits(name))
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
            result |= {key: round(each.value, _digits(key)) for key, each in estimates.items()}
            result["count"] = len(records[0])
            if self.realign:
                result["segments"] = len(items)
            result["ci"] = {
                key: [round(end, _digits(key)) for end in interval(each.resampled)]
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
        scripts = Counter(item.script for item in items)
        estimates, parts = {}, []
        if "rouge" in self.metrics:
            rows = 100 * np.array([item.rouge for item in items])
            means = np.array(list(resampled_sums(rows, self.samples, self.seed))) / len(rows)
            for column, key in enumerate(ROUGE_KEYS):
                estimates[key] = Estimate(float(rows[:, column].mean()), means[:, column])
            parts.append(f"rouge({self._rouge.signature(sorted(scripts))})")
        pairs = [(item.output, item.references) for item in items]
        for name, metric in self._corpus_metrics(scripts.most_common(1)[0][0]).items():
            rows = np.array(metric.statistics(pairs), dtype=float)
            sums = resampled_sums(rows, self.samples, self.seed)
            resampled = np.array([metric.score(each.tolist()) for each in sums])
            estimates[name] = Estimate(metric.score(rows.sum(axis=0).tolist()), resampled)
            parts.append(f"{name}({metric.signature()})")
        language = self.language or "auto=" + "+".join(sorted(scripts))
        parts += [f"lang:{language}", f"nrefs:{len(self.references)}"]
        parts += ["realign:yes"] if self.realign else []
        parts += [f"bootstrap:{self.samples}", f"seed:{self.seed}", f"version:{__version__}"]
        return estimates, "|".join(parts)

    def _corpus_metrics(self, script: Script, one_record: bool = False) -> dict[str, CorpusMetric]:
        language = base_language(self.language or script)
        return {
            name: make_metric(name, language, self.lowercase, one_record)
            for name in self.metrics
            if name != "rouge"
        }


def _digits(key: str) -> int:
    return 4 if key == "nist" else 2  # NIST runs to about 10, and the others to 100


def _significance(baseline: Estimate, other: Estimate) -> float:
    chance = p_value(other.value - baseline.value, other.resampled - baseline.resampled)
    return float(f"{chance:.3g}")


def _diagnose(name: str, items: Sequence[Item]) -> dict[str, float]:
    rows = np.array([diagnostics.diagnose(i.output, i.references, i.script) for i in items])
    warn_of_mismatches(name, count_mismatches(items), len(items))
    return {
        key: round(float(mean), 2)
        for key, mean in zip(diagnostics.KEYS, rows.mean(axis=0), strict=True)
    }


def count_mismatches(items: Sequence[Item]) -> Counter[str]:
    """Signs that the wrong fields are being compared."""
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
