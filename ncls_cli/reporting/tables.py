"""Several systems' scores side by side, for a paper: in LaTeX, in Markdown, or as a spreadsheet."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

from ncls_cli.jsonl import Record
from ncls_cli.lines import without_escapes
from ncls_cli.reporting.spreadsheet import BOM, as_cell, csv_bytes

_LEVEL = 0.05
# With fewer records, resamples vary so little that every difference would look significant.
_FEWEST_RECORDS = 10
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$]|^[#+=-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]|(?<=\s)#")
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    # After \\, a [ or a * would be its argument. The rest would join a neighbour in a ligature.
    **{mark: f"{{{mark}}}" for mark in "[*`"},
}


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
        return list(dict.fromkeys(result["signature"] for result in self.results))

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

    def rows(self, text: Callable[[str], str], bold: str, mark: str) -> Iterator[list[list[str]]]:
        """The cells of each group. `bold` has a %s for the score."""
        for group in self.groups():
            rows = []
            for result, best in group:
                row = [text(name) for name in (*self.group(result), self.names[result["file"]])]
                for key, label in self.labels.items():
                    digits = 4 if key == label else 2  # a --score-field is its own label
                    cell = f"{result[key]:.{digits}f}"
                    if key in best:
                        cell = bold % cell
                    row.append(cell + mark if _differs(result, key) else cell)
                if self.by:
                    row.append(str(result["count"]))
                rows.append(row)
            yield rows

    def legend(self, text: Callable[[str], str], mark: str, less: str) -> Iterator[str]:
        """The words that explain the table. `text` escapes a name, and `less` spells <."""
        first, *others = self.names.values()
        if others:
            yield "The highest scores are in bold."
            yield f"{mark} differs from {text(first)} at p {less} {_LEVEL},"
            yield "by a paired bootstrap test."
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


def _latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", escaped)


def as_latex(table: Table) -> bytes:
    """Write a LaTeX table that needs no package."""
    columns, mark = ("l" * (len(table.by) + 1)).ljust(len(table.header), "r"), r"$^\dagger$"
    lines = [r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{{columns}}}", r"\hline"]
    header = [list(map(_latex_text, table.header))]
    for rows in (header, *table.rows(_latex_text, r"\textbf{%s}", rf"\rlap{{{mark}}}")):
        lines += [*(" & ".join(row) + r" \\" for row in rows), r"\hline"]
    caption = " ".join(table.legend(_latex_text, mark, "$<$")) or "Scores."
    lines += [r"\end{tabular}", rf"\caption{{{caption}}}"]
    for signature in map(_latex_text, table.signatures):
        breakable = signature.replace(r"\textbar{}", r"\textbar\allowbreak{}")
        lines.append(rf"{{\raggedright\scriptsize\ttfamily {breakable}\par}}")
    return _as_bytes([*lines, r"\end{table}"])


def as_markdown_text(text: str) -> str:
    """Put the text on one line, and escape whatever Markdown would interpret."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def as_markdown(table: Table) -> bytes:
    """Write a Markdown table, with its legend and signatures below."""
    rows = [list(map(as_markdown_text, table.header))]
    rows += [["---" if place <= len(table.by) else "--:" for place in range(len(table.header))]]
    rows += [row for group in table.rows(as_markdown_text, "**%s**", " †") for row in group]
    notes = [" ".join(table.legend(as_markdown_text, "†", "<"))]
    notes += [f"    {' '.join(signature.split())}" for signature in table.signatures]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return _as_bytes(lines + [f"\n{note}" for note in notes if note])


def as_csv(table: Table) -> bytes:
    """Write CSV, with columns in place of bold and marks, so that numbers stay numbers."""
    parts = ("", " low", " high", " p")
    header = [*table.by, "system", *(key + part for key in table.labels for part in parts)]
    rows: list[list[object]] = [
        [*map(as_cell, header), "best", "significant", "count", "signature"]
    ]
    for result, best in (each for group in table.groups() for each in group):
        row: list[object] = [*map(as_cell, [*table.group(result), table.names[result["file"]]])]
        for key in table.labels:
            row += [result[key], *result["ci"][key], result.get("p_value", {}).get(key, "")]
        row.append(as_cell(" ".join(key for key in table.labels if key in best)))
        row.append(as_cell(" ".join(key for key in table.labels if _differs(result, key))))
        rows.append([*row, result["count"], as_cell(result["signature"])])
    return BOM + csv_bytes(rows)


def _as_bytes(lines: list[str]) -> bytes:
    return without_escapes("\n".join(lines) + "\n").encode("utf-8", "replace")


TABLES = {"latex": as_latex, "markdown": as_markdown, "csv": as_csv}
