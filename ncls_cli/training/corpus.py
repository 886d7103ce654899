"""The texts of a run: read once, checked for the usual mistakes, and fingerprinted."""

import hashlib
import logging
from collections import Counter, defaultdict
from dataclasses import replace

from ncls_cli.errors import NclsError
from ncls_cli.records import Source, get_text
from ncls_cli.text.script import detect_language, script_of
from ncls_cli.training.plan import Plan, Task

log = logging.getLogger(__name__)

Paths = tuple[str, ...]
Corpus = dict[Paths, dict[str, list[str]]]  # for each set of files, the texts of each field

_LANGUAGE_SAMPLE = 2000  # records, evenly spaced


def read_corpus(plan: Plan, skip_invalid: bool) -> Corpus:
    fields: dict[Paths, list[str]] = defaultdict(list)
    for task in plan.tasks.values():
        for paths in filter(None, (task.data, task.valid)):
            fields[paths] = list(dict.fromkeys([*fields[paths], task.source, task.target]))
    return {
        paths: _read_fields(Source(paths, skip_invalid), names, plan.field_flags)
        for paths, names in fields.items()
    }


def _read_fields(source: Source, names: list[str], flags: dict[str, str]) -> dict[str, list[str]]:
    other = "a task's source or target in --config"
    rows = list(
        source.read(lambda record: [get_text(record, n, flags.get(n, other)) for n in names])
    )
    if not rows:
        raise NclsError(f"{source.name}: there are no records")
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}


def fingerprint(corpus: Corpus, task: Task) -> dict[str, str]:
    """Digests of a task's texts, so that moving or compressing a file changes nothing."""
    digests = {}
    for key, paths in (("data", task.data), ("valid", task.valid)):
        digest = hashlib.sha256()
        for field in (task.source, task.target) if paths else ():
            for text in corpus[paths][field]:
                digest.update(text.encode("utf-8", "surrogatepass") + b"\0")
        digests[key] = digest.hexdigest()
    return digests


def with_languages(name: str, task: Task, corpus: Corpus) -> Task:
    """The task with its languages filled in from the script of most of its texts."""
    sources, targets = (corpus[task.data][field] for field in (task.source, task.target))
    stride = len(sources) // _LANGUAGE_SAMPLE + 1
    pairs = [
        (detect_language(source), detect_language(target))
        for source, target in zip(sources[::stride], targets[::stride], strict=True)
    ]
    source_lang = task.source_lang or _commonest([source for source, _ in pairs])
    target_lang = task.target_lang or _commonest([target for _, target in pairs])
    scripts = script_of(source_lang), script_of(target_lang)
    if scripts[0] != scripts[1]:
        if reversed_pairs := pairs.count(scripts[::-1]):
            message = "%s: %d of %d pairs checked look reversed, for a task from %s to %s"
            log.warning(message, name, reversed_pairs, len(pairs), source_lang, target_lang)
    elif task.kind != "ms" and source_lang == target_lang:
        message = (
            "%s: both sides are recorded as %s; name them with --source-lang and --target-lang"
        )
        log.warning(message, name, source_lang)
    longer = sum(
        len(target) > 5 * len(source) for source, target in zip(sources, targets, strict=True)
    )
    if task.kind != "mt" and longer > len(sources) / 2:
        message = '%s: most pairs look reversed: "%s" is far longer than "%s"'
        log.warning(message, name, task.target, task.source)
    return replace(task, source_lang=source_lang, target_lang=target_lang)


def _commonest(languages: list[str | None]) -> str:
    counts = Counter(filter(None, languages))
    return counts.most_common(1)[0][0] if counts else "en"


def warn_of_mistakes(tasks: dict[str, Task], corpus: Corpus) -> None:
    """Faults that show only between tasks or between splits."""
    directions = {kind: set[tuple[str | None, str | None]]() for kind in ("cls", "ms", "mt")}
    for task in tasks.values():
        directions[task.kind].add((task.source_lang, task.target_lang))
    for source, target in sorted(directions["mt"] - directions["cls"], key=str):
        if (target, source) in directions["cls"] and (target, source) not in directions["mt"]:
            message = "the translation pairs look reversed: %s to %s, for summaries from %s to %s"
            log.warning(message, source, target, target, source)
    if any(task.valid for task in tasks.values()):
        trained = {text for task in tasks.values() for text in corpus[task.data][task.source]}
        for name, task in tasks.items():
            sources = corpus[task.valid][task.source] if task.valid else []
            if leaked := sum(bool(text.strip()) and text in trained for text in sources):
                message = "%s: %d of %d validation records are also in training"
                log.warning(message, name, leaked, len(sources))
