"""Scores of whole files: each metric with its interval, the signature, and paired comparison."""

import dataclasses
import json
import logging
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, product

import numpy as np

from ncls_cli import __version__
from ncls_cli.errors import BadSetting, NclsError, require
from ncls_cli.jsonl import Record
from ncls_cli.metrics import diagnostics
from ncls_cli.metrics.bootstrap import holm, interval, p_value, resampled_sums
from ncls_cli.metrics.given import Given
from ncls_cli.metrics.metric import Item, Metric, MetricOptions, metric_class
from ncls_cli.metrics.realignment import recut, reference_segments
from ncls_cli.records import RENAME, Source, get_segments, get_text, join_segments, missing_field
from ncls_cli.text.direction import Direction, language_in
from ncls_cli.text.script import choose_script

log = logging.getLogger(__name__)

_LEVEL = 0.05
_SECOND_REFERENCE = "target_2"  # as `import --format parallel` names it
_OWN_KEYS = ("file", "count", "segments", "ci", "p_value", "signature", *diagnostics.LABELS)


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: np.ndarray
    digits: int


@dataclass
class Scorer:
    field: str = "output"
    references: Sequence[str] = ("target",)
    metrics: Sequence[str] = ("rouge",)
    options: MetricOptions = dataclasses.field(default_factory=MetricOptions)
    realign: bool = False
    samples: int = 1000
    seed: int = 1
    score_fields: Sequence[str] = ()
    by: Sequence[str] = ()  # records that agree in these fields are scored together
    all_pairs: bool = False  # every pair of systems is tested, and not each against the first

    def __post_init__(self) -> None:
        self._warned = False
        require(
            not (self.realign and self.score_fields), "--realign cannot be used with --score-field"
        )
        for name in self.options.encoders:
            if name and not (name in self.opened and self.opened[name].uses_encoder):
                raise BadSetting(
                    f"--encoder {name}=... can only be used with a --metric {name} that uses an "
                    "encoder"
                )

    @cached_property
    def opened(self) -> dict[str, Metric]:
        """The metrics by name, with ROUGE first and the --score-field numbers last."""
        names = sorted(dict.fromkeys(self.metrics), key=lambda name: name != "rouge")
        metrics = {name: metric_class(name)(self.options) for name in names}
        taken = [*_OWN_KEYS, *metrics, *(key for each in metrics.values() for key in each.labels)]
        if self.all_pairs:
            taken.append("comparisons")
        for name in (*dict.fromkeys(self.score_fields), *dict.fromkeys(self.by)):
            require(
                name not in taken,
                f'the results already have a key "{name}"; rename that field with {RENAME}',
            )
            taken.append(name)
        return metrics | {name: Given(name) for name in self.score_fields}

    @property
    def labels(self) -> dict[str, str]:
        """The keys of the scores, and what people call them."""
        return {key: label for each in self.opened.values() for key, label in each.labels.items()}

    def references_of(self, record: Record) -> Sequence[str]:
        """The references' fields. If the metrics allow, `summary` replaces a missing `target`."""
        readers = [metric for metric in self.opened.values() if metric.needs_references]
        if not (self.realign or readers):
            return ()
        lacking = list(self.references) == ["target"] and "target" not in record
        if lacking and "summary" in record and all(each.takes_any_language for each in readers):
            return ["summary"]
        return self.references

    def read(self, record: Record) -> list[Item]:
        """The record as one item, or with `realign`, as one for each segment."""
        self._warn_of_unused_reference(record)
        output = get_text(record, self.field) if self.metrics or self.field in record else ""
        names = self.references_of(record)
        references = [get_segments(record, name, "--reference") for name in names]
        items = [self._item(record, output, names, list(map(join_segments, references)))]
        if self.realign:
            segments = reference_segments(references)
            pieces = zip(recut(output, segments), segments, strict=True)
            items = [replace(items[0], output=text, references=own) for text, own in pieces]
        for metric, item in product(self.opened.values(), items):
            metric.check(item)
        return items

    def _item(
        self, record: Record, output: str, names: Sequence[str], references: list[str]
    ) -> Item:
        """`names` are the fields that the references came from."""
        needs_document = any(metric.needs_document for metric in self.opened.values())
        language, crosses_to = self._languages(record, names, references)
        origins = ((f, hash(str(record[f]))) for f in ("target", "document") if f in record)
        return Item(
            output,
            references,
            script=choose_script(self.options.language, *references, output),
            document=get_text(record, "document", RENAME) if needs_document else "",
            id=record.get("id"),
            language=language,
            crosses_to=crosses_to,
            origin=None if names else next(origins, None),
            fields=self._named_fields(record),
        )

    def _languages(
        self, record: Record, names: Sequence[str], references: list[str]
    ) -> tuple[str | None, str | None]:
        """The references' language, and the output's if it is meant to be a different one."""
        own = language_in(record, "target_lang")
        of_target = all(name.startswith("target") for name in names)
        language = self.options.language or (own if of_target else None)
        if list(names) == ["summary"] and any(m.takes_any_language for m in self.opened.values()):
            return language, language or own or Direction().of(references[0]).target
        return language, None

    def _named_fields(self, record: Record) -> Record:
        for flag, names in (("--score-field", self.score_fields), ("--by", self.by)):
            for name in names:
                if name not in record:
                    raise missing_field(record, name, flag)
        return {name: record[name] for name in (*self.score_fields, *self.by)}

    def _warn_of_unused_reference(self, record: Record) -> None:
        name = _SECOND_REFERENCE
        if name in record and list(self.references) == ["target"] and not self._warned:
            self._warned = True
            log.warning('"%s" is not used without --reference target --reference %s', name, name)

    def per_record(self, records: Sequence[list[Item]]) -> list[Record]:
        """Score each record alone. A metric that `needs_all_records` must get them at once."""
        results: list[Record] = [{} for _ in records]
        metrics = [each for name, each in self.opened.items() if name not in self.score_fields]
        kinds = [(items[0].script, items[0].language) for items in records]
        for metric, kind in product(metrics, dict.fromkeys(kinds)):
            places = [place for place, own in enumerate(kinds) if own == kind]
            rows = iter(metric.statistics([item for place in places for item in records[place]]))
            for place in places:
                scores = metric.record_scores(np.sum([next(rows) for _ in records[place]], axis=0))
                for key, score in zip(metric.labels, scores.tolist(), strict=True):
                    results[place][key] = None if math.isnan(score) else round(score, metric.digits)
        return results

    def compare(self, sources: Sequence[Source]) -> list[Record]:
        """A record for each source. Those after the first are tested against it."""
        records = [list(source.read(self.read)) for source in sources]
        return self.compare_read([source.name for source in sources], records)

    def compare_read(self, names: Sequence[str], records: list[list[list[Item]]]) -> list[Record]:
        """Compare as `compare` does, from what `read` made of each record of each source."""
        if not all(records):
            raise NclsError(f"{names[records.index([])]}: there are no records to score")
        pairs = math.comb(len(names), 2)
        if self.all_pairs and pairs >= _LEVEL * (self.samples + 1):
            message = "with %d pairs, no p can be under %s unless --resamples is raised to over %d"
            log.warning(message, pairs, _LEVEL, pairs / _LEVEL)
        groups = [list(map(self._group, each)) for each in records]
        for name, each, own in zip(names, records, groups, strict=True):
            _check_correspondence(names[0], records[0], name, each)
            if own != groups[0]:
                raise NclsError(
                    f"{name} and {names[0]} differ in {' or '.join(self.by)}, so --by cannot group "
                    "them alike"
                )
        members = defaultdict(list)
        for place, group in enumerate(groups[0]):
            members[group].append(place)
        chosen = ([[each[p] for p in places] for each in records] for places in members.values())
        return [result for group in chosen for result in self._compare_group(names, group)]

    def _group(self, items: list[Item]) -> str:
        return json.dumps([items[0].fields[name] for name in self.by], default=str)

    def _compare_group(self, names: Sequence[str], records: list[list[list[Item]]]) -> list[Record]:
        results = []
        estimated: list[dict[str, Estimate]] = []
        for name, each in zip(names, records, strict=True):
            items = list(chain.from_iterable(each))
            estimates, counts, signature = self._estimate(name, items)
            result: Record = {"file": name} | {field: items[0].fields[field] for field in self.by}
            result |= {key: round(own.value, own.digits) for key, own in estimates.items()}
            result |= {"count": len(each), **counts}
            if self.realign:
                result["segments"] = len(items)
            result["ci"] = {
                key: [round(end, own.digits) for end in interval(own.resampled)]
                for key, own in estimates.items()
            }
            if estimated:
                result["p_value"] = {
                    key: _rounded(_significance(estimated[0][key], own))
                    for key, own in estimates.items()
                }
            estimated.append(estimates)
            results.append({**result, **_diagnose(name, items), "signature": signature})
        if self.all_pairs:
            _test_all_pairs(results, estimated)
        return results

    def _estimate(
        self, file: str, items: Sequence[Item]
    ) -> tuple[dict[str, Estimate], dict[str, int], str]:
        estimates, counts, parts = {}, dict[str, int](), []
        for name, metric in self.opened.items():
            rows = metric.statistics(items)
            values = metric.scores(rows.sum(axis=0))
            if np.isnan(values).any():
                raise NclsError(f"{file}: {name} could score none of its {len(items)} records")
            resampled = metric.scores(np.array([*resampled_sums(rows, self.samples, self.seed)]))
            # A resample may have drawn no record that has a score.
            resampled = np.where(np.isnan(resampled), values, resampled)
            for key, value, column in zip(metric.labels, values.tolist(), resampled.T, strict=True):
                estimates[key] = Estimate(value, column, metric.digits)
            counts |= metric.counts(rows.sum(axis=0))
            parts.append(f"{name}({metric.signature(items)})")
        language = self.options.language or "auto=" + "+".join(sorted({i.script for i in items}))
        parts += [f"lang:{language}", f"nrefs:{len(items[0].references)}"]
        if self.realign:
            parts.append("realign:yes")
        if self.all_pairs:
            parts.append("pairs:all|correction:holm")
        parts += [f"bootstrap:{self.samples}", f"seed:{self.seed}", f"version:{__version__}"]
        return estimates, counts, "|".join(parts)


def _significance(baseline: Estimate, other: Estimate) -> float:
    return p_value(other.value - baseline.value, other.resampled - baseline.resampled)


def _rounded(chance: float) -> float:
    return float(f"{chance:.3g}")


def _test_all_pairs(results: list[Record], estimated: list[dict[str, Estimate]]) -> None:
    """Give each result its tests against all the others. Each score's tests are one family."""
    pairs = list(combinations(range(len(results)), 2))
    tested: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
    for key in estimated[0]:
        chances = holm([_significance(estimated[a][key], estimated[b][key]) for a, b in pairs])
        for (one, other), chance in zip(pairs, chances, strict=True):
            tested[one, other][key] = tested[other, one][key] = _rounded(chance)
    for place, result in enumerate(results):
        if place:
            result["p_value"] = tested[place, 0]
        result["comparisons"] = [
            {"file": other["file"], "p_value": tested[place, other_place]}
            for other_place, other in enumerate(results)
            if other_place != place
        ]


def _diagnose(name: str, items: Sequence[Item]) -> dict[str, float]:
    rows = np.array([diagnostics.diagnose(i.output, i.references, i.script) for i in items], float)
    rows[[bool(item.crosses_to) for item in items], -1] = 0  # these are meant to differ in script
    warn_of_mismatches(name, count_mismatches(items), len(items))
    return {
        key: round(float(mean), 2)
        for key, mean in zip(diagnostics.LABELS, rows.mean(axis=0), strict=True)
    }


def count_mismatches(items: Sequence[Item]) -> Counter[str]:
    """Count the signs that the wrong fields are being compared."""
    items = [item for item in items if item.references and not item.crosses_to]
    return Counter(
        {
            "have an output in a different script from the reference": sum(
                diagnostics.in_wrong_script(item.output, item.references[0]) for item in items
            ),
            "have an empty reference": sum(not "".join(item.references).strip() for item in items),
        }
    )


def warn_of_mismatches(name: str, mismatches: Counter[str], total: int) -> None:
    """Log what `count_mismatches` found in a file of `total` items."""
    for what, count in (+mismatches).items():
        log.warning("%s: %d of %d records %s", name, count, total, what)


def _check_correspondence(
    first_name: str, first: Sequence[list[Item]], name: str, records: Sequence[list[Item]]
) -> None:
    def reference_words(items: list[Item]) -> list[list[str]]:
        return [text.split() for item in items for text in item.references]

    problem = f"{name} does not correspond to {first_name}"
    if len(records) != len(first):
        raise NclsError(f"{problem}: it has {len(records)} records instead of {len(first)}")
    for number, (theirs, ours) in enumerate(zip(first, records, strict=True), 1):
        ids = ours[0].id, theirs[0].id
        # `import --format parallel` numbers its lines, which says nothing against a record's name.
        only_numbered = number in ids and any(isinstance(each, str) for each in ids)
        if None not in ids and str(ids[0]) != str(ids[1]) and not only_numbered:
            shown = " instead of ".join(str(each)[:60] for each in ids)
            raise NclsError(f"{problem}: record {number} has a different id, {shown}")
        if reference_words(theirs) != reference_words(ours):
            raise NclsError(f"{problem}: record {number} has a different reference")
        one, other = theirs[0].origin, ours[0].origin
        if one and other and one[0] == other[0] and one != other:
            raise NclsError(f"{problem}: record {number} has a different {one[0]}")
