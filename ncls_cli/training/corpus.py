"""The texts of a run: read once, checked for the usual mistakes, and fingerprinted."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from ncls_cli.records import Source
from ncls_cli.store import Store
from ncls_cli.text.script import detect_script, script_of, text_length
from ncls_cli.training.plan import Plan, Task
from ncls_cli.training.texts import Texts, read_texts

log = logging.getLogger(__name__)

Paths = tuple[str, ...]

_SAMPLE = 2000  # records
_OTHER_FIELD = "a task's source_field or target_field in --config"
_RENAME = "ncls import --map"


@dataclass(frozen=True)
class Corpus:
    texts: dict[Paths, dict[str, Texts]]  # for each set of files, by field
    store: Store  # for all that is made from them

    def pairs(self, paths: Paths, task: Task, count: int) -> list[tuple[str, str]]:
        """A sample of the task's sources, each with its target."""
        sides = (self.texts[paths][field].spread(count) for field in (task.source, task.target))
        return list(zip(*sides, strict=True))

    def fingerprint(self, task: Task) -> dict[str, list[str]]:
        fields = task.source, task.target
        return {
            key: [self.texts[paths][field].digest for field in fields] if paths else []
            for key, paths in (("data", task.data), ("valid", task.valid))
        }


def read_corpus(plan: Plan, skip_invalid: bool, store: Store) -> Corpus:
    flags: dict[Paths, dict[str, str]] = defaultdict(dict)
    for task in plan.tasks.values():
        for paths in filter(None, (task.data, task.valid)):
            for field in (task.source, task.target):
                fixed = paths == plan.mt_data  # no flag reaches these
                flags[paths][field] = (
                    _RENAME if fixed else plan.field_flags.get(field, _OTHER_FIELD)
                )
    texts = {paths: read_texts(Source(paths, skip_invalid), flags[paths], store) for paths in flags}
    return Corpus(texts, store)


def with_languages(name: str, task: Task, corpus: Corpus) -> Task:
    """The task with its languages filled in from the script of most of its texts."""
    sample = corpus.pairs(task.data, task, _SAMPLE)
    pairs = [(detect_script(source), detect_script(target)) for source, target in sample]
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
        text_length(target, scripts[1]) > 3 * text_length(source, scripts[0])
        for source, target in sample
    )
    if task.kind != "mt" and longer > len(sample) / 2:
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
    held_out = {name: corpus.texts[t.valid][t.source] for name, t in tasks.items() if t.valid}
    if wanted := {text for sources in held_out.values() for text in sources if text.strip()}:
        columns = {corpus.texts[task.data][task.source] for task in tasks.values()}
        trained = {text for column in columns for text in column if text in wanted}
        for name, sources in held_out.items():
            if leaked := sum(text in trained for text in sources):
                message = "%s: %d of %d validation records are also in training"
                log.warning(message, name, leaked, len(sources))
