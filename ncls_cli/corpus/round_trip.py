"""The round-trip filter of Zhu et al. 2019: what a trip scores, and then what passes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from ncls_cli.errors import BadRecord
from ncls_cli.jsonl import Record
from ncls_cli.records import Text, get_segments, in_shape_of, join_segments
from ncls_cli.text.script import HAN_CHARACTER, Script, choose_script
from ncls_cli.text.sentences import as_segments
from ncls_cli.text.verbatim import without_addresses
from ncls_cli.text.words import has_words, plain_spans, plain_tokens

PARTS = ("summary", "target", "back_translation")
T1 = {Script.SPACED: 0.45, Script.HAN: 0.6}
T2 = 0.2

# A target that still has this share of the summary's ordinary words is nearly a copy.
_COPIED_SHARE, _FEWEST_COPIED = 0.75, 3
_SLACK = 1e-9  # a score equal to its threshold passes, however it was rounded


@dataclass
class Trip:
    """A record's summary and, once they are known, its translation there and back."""

    record: Record
    summary: list[str]
    target: list[str] | None
    back_translation: list[str] | None
    script: Script
    rejudged: bool = False


def check_trip(record: Record, field: str) -> Record:
    """BadRecord, unless `read_trip` can read the record."""
    get_segments(record, field)
    for name in PARTS[1:]:
        if record.get(name) is not None:
            get_segments(record, name)
    if "rtt" in record:
        _earlier_sentences(record["rtt"], [])
    return record


def read_trip(record: Record, field: str, language: str | None) -> Trip:
    """Take a record's sentences from the "rtt" of an earlier run, or else from its fields."""
    original = get_segments(record, field)
    legs = [None if record.get(name) is None else get_segments(record, name) for name in PARTS[1:]]
    script = choose_script(language, join_segments(original))
    if "rtt" in record and (earlier := _earlier_sentences(record["rtt"], [original, *legs])):
        return Trip(record, earlier[0], earlier[1], earlier[2], script, rejudged=True)
    summary = as_segments(original)
    target, back = (None if text is None else _aligned(text, len(summary)) for text in legs)
    return Trip(record, summary, target, back, script)


def _aligned(text: Text, count: int) -> list[str]:
    """A translation comes one line a sentence, and a line may hold two of its own."""
    lines = text.strip().split("\n") if isinstance(text, str) else text
    return lines if len(lines) == count else as_segments(text)


def _earlier_sentences(rtt: object, texts: Sequence[Text | None]) -> list[list[str]] | None:
    """All the sentences of an earlier run, unless the record's texts were changed since."""
    try:
        assert isinstance(rtt, dict)
        sentences = rtt["sentences"]
        every = [[sentence[part] for sentence in sentences] for part in PARTS]
        passed = [[s[part] for s in sentences if s["passed"]] for part in PARTS]
        earlier = [[_bare(column) for column in columns] for columns in (every, passed)]
    except (AssertionError, LookupError, TypeError):
        raise BadRecord(
            '"rtt" is not in the format that rtt-filter writes; remove or rename the field'
        ) from None
    return every if [None if text is None else _bare(text) for text in texts] in earlier else None


def _bare(text: Text) -> str:
    return "".join(join_segments(text).split())


def _is_copy(summary: str, target: str) -> bool:
    """A bare name or address, such as "iPhone 15", is rightly the same in both languages."""
    words = [word.strip(".,!?") for word in without_addresses(summary).split()]
    ordinary = HAN_CHARACTER.findall(summary) or [w for w in words if w.isalpha() and w.islower()]
    kept = _tokens_as_written(target)
    if "".join(_tokens_as_written(summary)) == "".join(kept):
        return bool(ordinary) or len(words) > 3
    if len(ordinary) < _FEWEST_COPIED:
        return False
    return (Counter(ordinary) & Counter(kept)).total() >= _COPIED_SHARE * len(ordinary)


def _tokens_as_written(text: str) -> list[str]:
    return [text[start:end] for start, end in plain_spans(text)]


def overlap(original: str, returned: str) -> tuple[float, float | None]:
    """ROUGE-1 and ROUGE-2 F1, unstemmed. An original with no bigram has no ROUGE-2.

    rouge-score gives the same, but would double the time that a stored corpus takes to filter.
    """
    tokens, others = plain_tokens(original), plain_tokens(returned)
    if len(tokens) < 2:
        return _f1(tokens, others), None
    return _f1(tokens, others), _f1(list(pairwise(tokens)), list(pairwise(others)))


def _f1(ngrams: Sequence[object], others: Sequence[object]) -> float:
    shared = (Counter(ngrams) & Counter(others)).total()
    return 2 * shared / (len(ngrams) + len(others)) if shared else 0.0


@dataclass(frozen=True)
class RoundTripFilter:
    t1: float | None = None
    t2: float = T2
    min_kept: Fraction = Fraction(2, 3)
    field: str = "summary"
    keep_all: bool = False

    def judge(self, trip: Trip) -> bool:
        """Add `rtt` to the record, and take the failed sentences out of a kept one."""
        assert trip.target is not None and trip.back_translation is not None
        record, columns = trip.record, [trip.summary, trip.target, trip.back_translation]
        aligned = len(trip.summary) == len(trip.target) == len(trip.back_translation)
        rows = zip(*columns, strict=True) if aligned else [tuple(map(join_segments, columns))]
        t1 = T1[trip.script] if self.t1 is None else self.t1
        sentences = [self._judge_sentence(t1, *row) for row in rows if has_words(row[0])]
        passed = [sentence for sentence in sentences if sentence["passed"]]
        share = self.min_kept  # compared in whole numbers, which is exact and quick
        enough = len(passed) * share.denominator > len(sentences) * share.numerator
        kept = enough or 0 < len(passed) == len(sentences)  # so that --min-kept 1 means all

        shown = passed if kept and not self.keep_all else sentences
        changed = trip.rejudged or len(shown) < len(sentences)
        for name, part, column in zip((self.field, *PARTS[1:]), PARTS, columns, strict=True):
            if record.get(name) is None:
                record[name] = in_shape_of(record[self.field], column)
            if changed and _bare(record[name]) != _bare(new := [each[part] for each in shown]):
                record[name] = in_shape_of(record[name], new)
        record["rtt"] = {"kept": kept, "sentences": sentences}
        return kept

    def _judge_sentence(self, t1: float, summary: str, target: str, back: str) -> Record:
        rouge1, rouge2 = overlap(summary, back)
        alike = rouge1 + _SLACK >= t1 and (rouge2 is None or rouge2 + _SLACK >= self.t2)
        sentence: Record = {
            "summary": summary,
            "target": target,
            "back_translation": back,
            "rouge1": round(rouge1, 4),
            "rouge2": None if rouge2 is None else round(rouge2, 4),
            "passed": alike and bool(target.strip()),
        }
        if _is_copy(summary, target):
            sentence["passed"] = False
            sentence["reason"] = "the target is a copy of the summary, not a translation"
        return sentence
