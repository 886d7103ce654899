"""The texts of a run: read once into columns on disk, and checked for the usual mistakes."""

import hashlib
import json
import logging
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.lines import STDIN
from ncls_cli.records import RENAME, Skipper, Source, get_text
from ncls_cli.store import Store, file_digest
from ncls_cli.text.chinese import looks_traditional
from ncls_cli.text.identification import identify_language
from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import detect_script, script_of, text_length
from ncls_cli.training.plan import Plan
from ncls_cli.training.settings import Task

log = logging.getLogger(__name__)

_DIGESTS = "digests.json"
_SKIPPED = "skipped"  # a count, where there were any
_SPAN_BYTES = 2**20
_REPORT_EVERY = 500_000  # records
Paths = tuple[str, ...]

_SAMPLE, _IDENTIFIED = 2000, 200  # records
_OTHER_FIELD = "a task's source_field or target_field in --config"


@dataclass(frozen=True)
class Texts:
    """One field of every record: the texts end to end, and beside them the offsets between them."""

    path: Path
    digest: str  # of the texts alone, so that moving or compressing a file changes nothing

    @property
    def _offsets(self) -> np.ndarray:
        return np.memmap(self.path.with_suffix(".offsets"), "<i8", "r")

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[str]:
        return (text for span in self.spans() for text in self.read(span))

    def spans(self) -> list[range]:
        """Runs of records, each about a megabyte."""
        offsets = self._offsets
        cuts = offsets.searchsorted(np.arange(_SPAN_BYTES, offsets[-1], _SPAN_BYTES)).tolist()
        return [range(*ends) for ends in pairwise(sorted({0, *cuts, len(self)}))]

    def read(self, rows: Sequence[int]) -> list[str]:
        offsets, places, texts = self._offsets, np.array(rows, dtype=np.int64), []
        with self.path.open("rb") as file:
            for start, end in zip(*offsets[[places, places + 1]].tolist(), strict=True):
                file.seek(start)
                texts.append(normalize(file.read(end - start).decode("utf-8", "surrogatepass")))
        return texts

    def spread(self, count: int) -> list[str]:
        """At most this many, evenly spaced, because a file may be sorted."""
        total = len(self)
        count = min(count, total)
        return self.read([index * total // count for index in range(count)])


def read_texts(source: Source, flags: Mapping[str, str], store: Store) -> dict[str, Texts]:
    """`flags` has each field to read, and the flag that picks another."""
    digests = list(map(_raw_digest, source.paths))
    made_from = [digests, list(flags), source.skip_invalid] if all(digests) else None
    entry = store.entry("texts", made_from, partial(_write, source, flags))
    if (entry / _SKIPPED).exists():
        Skipper(True, int((entry / _SKIPPED).read_bytes())).report()
    stored = json.loads((entry / _DIGESTS).read_bytes())
    return {field: Texts(entry / f"{i}.text", stored[i]) for i, field in enumerate(flags)}


def _raw_digest(path: str) -> str | None:
    """Many times quicker than parsing. A pipe has none, because it can be read only once."""
    if path != STDIN:
        return file_digest(Path(path)) if Path(path).is_file() else None
    if not (stream := sys.stdin.buffer).seekable():
        return None
    start, digest = stream.tell(), hashlib.sha256()
    while block := stream.read(_SPAN_BYTES):
        digest.update(block)
    stream.seek(start)
    return digest.hexdigest()


def _write(source: Source, flags: Mapping[str, str], folder: Path) -> None:
    paths = [folder / f"{index}.text" for index in range(len(flags))]
    offsets, count = [array("q", [0]) for _ in flags], 0
    skipper = Skipper(source.skip_invalid)
    rows = source.read(lambda r: [get_text(r, *named) for named in flags.items()], skipper)
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for count, row in enumerate(rows, 1):
            for text, file, ends in zip(row, files, offsets, strict=True):
                ends.append(ends[-1] + file.write(text.encode("utf-8", "surrogatepass")))
            if count % _REPORT_EVERY == 0:
                log.info("%s: read %d records", source.name, count)
    if not count:
        raise NclsError(f"{source.name}: there are no records")
    if skipper.skipped:
        (folder / _SKIPPED).write_text(str(skipper.skipped))
    digests = []
    for path, ends in zip(paths, offsets, strict=True):
        path.with_suffix(".offsets").write_bytes(np.array(ends, "<i8").tobytes())
        digests.append(file_digest(path) + file_digest(path.with_suffix(".offsets")))
    (folder / _DIGESTS).write_text(json.dumps(digests))


@dataclass(frozen=True)
class Corpus:
    texts: dict[Paths, dict[str, Texts]]  # for each set of files, by field
    store: Store  # for all that is made from them

    def pairs(self, paths: Paths, task: Task, count: int) -> list[tuple[str, str]]:
        """A sample of the task's sources, each with its target."""
        sides = (
            self.texts[paths][field].spread(count)
            for field in (task.source_field, task.target_field)
        )
        return list(zip(*sides, strict=True))

    def fingerprint(self, task: Task) -> dict[str, list[str]]:
        fields = task.source_field, task.target_field
        return {
            key: [self.texts[paths][field].digest for field in fields] if paths else []
            for key, paths in (("data", task.data), ("valid", task.valid))
        }


def read_corpus(plan: Plan, skip_invalid: bool, store: Store) -> Corpus:
    flags: dict[Paths, dict[str, str]] = defaultdict(dict)
    for task in plan.tasks.values():
        for paths in filter(None, (task.data, task.valid)):
            for field in (task.source_field, task.target_field):
                fixed = paths == plan.mt_data  # no flag reaches these
                flags[paths][field] = RENAME if fixed else plan.field_flags.get(field, _OTHER_FIELD)
    texts = {paths: read_texts(Source(paths, skip_invalid), flags[paths], store) for paths in flags}
    return Corpus(texts, store)


def with_languages(name: str, task: Task, corpus: Corpus) -> Task:
    """The task with its languages filled in from most of its texts."""
    sample = corpus.pairs(task.data, task, _SAMPLE)
    pairs = [(detect_script(source), detect_script(target)) for source, target in sample]
    sources, targets = zip(*corpus.pairs(task.data, task, _IDENTIFIED), strict=True)
    source_lang = task.source_lang or _commonest_language(sources)
    target_lang = task.target_lang or _commonest_language(targets)
    scripts = script_of(source_lang), script_of(target_lang)
    if scripts[0] != scripts[1]:
        if reversed_pairs := pairs.count(scripts[::-1]):
            message = (
                "%s: %d of %d pairs checked look reversed, for a task from %s to %s; check that "
                "their fields are not swapped"
            )
            log.warning(message, name, reversed_pairs, len(pairs), source_lang, target_lang)
    elif task.kind != "ms" and source_lang == target_lang:
        message = (
            "%s: both sides are taken to be in %s; if they are not, give --source-lang and "
            "--target-lang"
        )
        log.warning(message, name, source_lang)
    longer = sum(
        text_length(target, scripts[1]) > 3 * text_length(source, scripts[0])
        for source, target in sample
    )
    if task.kind != "mt" and longer > len(sample) / 2:
        message = '%s: most pairs look reversed: "%s" is far longer than "%s"'
        log.warning(message, name, task.target_field, task.source_field)
    return replace(task, source_lang=source_lang, target_lang=target_lang)


def _commonest_language(texts: Sequence[str]) -> str:
    counts = Counter(filter(None, map(identify_language, texts)))
    language = counts.most_common(1)[0][0] if counts else "en"
    traditional = language == "zh" and sum(map(looks_traditional, texts)) > len(texts) / 2
    return "zh-Hant" if traditional else language


def warn_of_mistakes(tasks: dict[str, Task], corpus: Corpus) -> None:
    """Faults that show only between tasks or between splits."""
    directions = {kind: set[tuple[str, str]]() for kind in ("cls", "ms", "mt")}
    for task in tasks.values():
        directions[task.kind].add((task.source_lang, task.target_lang))
    for source, target in sorted(directions["mt"] - directions["cls"]):
        if (target, source) in directions["cls"] and (target, source) not in directions["mt"]:
            message = "the translation pairs look reversed: %s to %s, for summaries from %s to %s"
            log.warning(message, source, target, target, source)
    held_out = {name: corpus.texts[t.valid][t.source_field] for name, t in tasks.items() if t.valid}
    if wanted := {text for sources in held_out.values() for text in sources if text.strip()}:
        columns = {corpus.texts[task.data][task.source_field] for task in tasks.values()}
        trained = {text for column in columns for text in column if text in wanted}
        for name, sources in held_out.items():
            if leaked := sum(text in trained for text in sources):
                message = (
                    "%s: %d of %d validation records are also in training, which inflates the "
                    "scores; remove them with ncls sample --exclude"
                )
                log.warning(message, name, leaked, len(sources))
