"""Several systems' scores side by side, for a paper, and their Markdown and CSV forms."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from string import ascii_lowercase

from ncls_cli.jsonl import Record
from ncls_cli.lines import without_escapes
from ncls_cli.reporting.spreadsheet import BOM, as_cell, csv_bytes

_LEVEL = 0.05
# With fewer records, resamples vary so little that every difference would look significant.
_FEWEST_RECORDS = 10
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$]|^[#+=-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]|(?<=\s)#")


@dataclass(frozen=True)
class Style:
    """How a format writes a table's parts. `bold` and `letters` have a %s."""

    text: Callable[[str], str]  # escapes a name
    bold: str
    dagger: str
    mark: str  # the dagger, after a score
    letters: str
    less: str


@dataclass(frozen=True)
class Table:
    results: Sequence[Record]  # as `score` writes them: a group's systems one after another
    labels: Mapping[str, str]
    by: Sequence[str] = ()

    @cached_property
    def names(self) -> dict[str, str]:
        files = list(dict.fromkeys(result["file"] for result in self.results))
        short = without_shared_folders(files)
        bare = [re.sub(r"\.jsonl(\.gz|\.xz)?$", "", name) or name for name in short]
        return dict(zip(files, bare if len(set(bare)) == len(bare) else short, strict=True))

    @property
    def signatures(self) -> list[str]:
        """Of the scores, and then of the systems where `compare` has recorded them."""
        signatures = [result["signature"] for result in self.results]
        for result in self.results:
            if "system_signature" in result:
                signatures.append(f"{result['file']}: {result['system_signature']}")
        return list(dict.fromkeys(signatures))

    @property
    def tests_all_pairs(self) -> bool:
        return bool(self.results[0].get("comparisons"))

    def pairs(self) -> Iterator[tuple[Record, Record]]:
        """With --all-pairs, each result with its test against each earlier one of its group."""
        for group in self.groups():
            for place, (result, _) in enumerate(group):
                yield from ((result, test) for test in result.get("comparisons", [])[:place])

    def beaten(self, result: Record, key: str) -> list[str]:
        """With --all-pairs, the files that score significantly less than this one."""
        if result["count"] < _FEWEST_RECORDS:
            return []
        scores = {r["file"]: r[key] for r in self.results if self.group(r) == self.group(result)}
        return [
            test["file"]
            for test in result["comparisons"]
            if test["p_value"][key] < _LEVEL and scores[test["file"]] < result[key]
        ]

    def _letter(self, file: str) -> str:
        place = list(self.names).index(file)
        return ascii_lowercase[place] if len(self.names) <= len(ascii_lowercase) else str(place + 1)

    @property
    def header(self) -> list[str]:
        names = [*self.by, "System", *self.labels.values()]
        return [*names, "Records"] if self.by else names

    def group(self, result: Record) -> list[str]:
        values = (result[name] for name in self.by)
        return [each if isinstance(each, str) else json.dumps(each, default=str) for each in values]

    def groups(self) -> Iterator[list[tuple[Record, set[str]]]]:
        """Each result, with the keys of the scores in which it is its group's highest."""
        for _, own in groupby(self.results, self.group):
            rows = list(own)
            top = {key: max(row[key] for row in rows) for key in self.labels if len(rows) > 1}
            yield [(row, {key for key in top if row[key] == top[key]}) for row in rows]

    def rows(self, style: Style) -> Iterator[list[list[str]]]:
        """The cells of each group."""
        for group in self.groups():
            rows = []
            for result, best in group:
                name = self.names[result["file"]]
                if self.tests_all_pairs:
                    name = f"({self._letter(result['file'])}) {name}"
                row = list(map(style.text, (*self.group(result), name)))
                row += [self._cell(result, key, key in best, style) for key in self.labels]
                if self.by:
                    row.append(str(result["count"]))
                rows.append(row)
            yield rows

    def _cell(self, result: Record, key: str, is_best: bool, style: Style) -> str:
        digits = 4 if key == self.labels[key] else 2  # a --score-field is its own label
        cell = f"{result[key]:.{digits}f}"
        if is_best:
            cell = style.bold % cell
        if not self.tests_all_pairs:
            return cell + style.mark if _differs(result, key) else cell
        letters = ",".join(map(self._letter, self.beaten(result, key)))
        return cell + style.letters % letters if letters else cell

    def legend(self, style: Style) -> Iterator[str]:
        """The words that explain the table."""
        first, *others = self.names.values()
        if others:
            yield "The highest scores are in bold."
            level = f"at p {style.less} {_LEVEL}, by a paired bootstrap test"
            if self.tests_all_pairs:
                yield f"Letters name the systems that a score beats {level}"
                yield "with Holm's correction over all pairs."
            else:
                yield f"{style.dagger} differs from {style.text(first)} {level}."
            if any(result["count"] < _FEWEST_RECORDS for result in self.results):
                yield f"Rows of fewer than {_FEWEST_RECORDS} records are not tested."
        if "judge" in self.labels:
            yield "The LLM's ratings are a model's opinion."


def without_shared_folders(files: Sequence[str]) -> list[str]:
    """Remove the leading folders that all the paths have in common."""
    paths = [file.split("/") for file in files]
    folders = zip(*(path[:-1] for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return ["/".join(path[shared:]) for path in paths]


def _differs(result: Record, key: str) -> bool:
    return result["count"] >= _FEWEST_RECORDS and result.get("p_value", {}).get(key, 1) < _LEVEL


def as_markdown_text(text: str) -> str:
    """Put the text on one line, and escape whatever Markdown would interpret."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def as_markdown(table: Table) -> bytes:
    """Write a Markdown table, with its legend and signatures below."""
    style = Style(as_markdown_text, "**%s**", "†", " †", " (%s)", "<")
    rows = [list(map(as_markdown_text, table.header))]
    rows += [["---" if place <= len(table.by) else "--:" for place in range(len(table.header))]]
    rows += [row for group in table.rows(style) for row in group]
    notes = [" ".join(table.legend(style))]
    notes += [f"    {' '.join(signature.split())}" for signature in table.signatures]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return as_bytes(lines + [f"\n{note}" for note in notes if note])


def as_csv(table: Table) -> bytes:
    """Write CSV, with columns in place of bold and marks, so that numbers stay numbers."""
    parts = ("", " low", " high", " p")
    header = [*table.by, "system", *(key + part for key in table.labels for part in parts)]
    header += ["best", "significant", "count", "signature"]
    if table.tests_all_pairs:
        header += [f"{key} beats" for key in table.labels]
    rows: list[list[object]] = [list(map(as_cell, header))]
    for result, best in (each for group in table.groups() for each in group):
        row: list[object] = [*map(as_cell, [*table.group(result), table.names[result["file"]]])]
        for key in table.labels:
            row += [result[key], *result["ci"][key], result.get("p_value", {}).get(key, "")]
        row.append(as_cell(" ".join(key for key in table.labels if key in best)))
        row.append(as_cell(" ".join(key for key in table.labels if _differs(result, key))))
        row += [result["count"], as_cell(result["signature"])]
        if table.tests_all_pairs:
            for key in table.labels:
                row.append(as_cell(", ".join(table.names[f] for f in table.beaten(result, key))))
        rows.append(row)
    return BOM + csv_bytes(rows)


def as_bytes(lines: list[str]) -> bytes:
    return without_escapes("\n".join(lines) + "\n").encode("utf-8", "replace")
