"""Blind ratings by people, as in Table 7 of Zhu et al. 2019: a sheet out, and its means back.

A row is known by a digest of its document and summary. So the sheet names no system and needs no
key, its rows can be sorted, and a summary that two systems wrote is rated once for both.
"""

import hashlib
import json
import logging
import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ncls_cli.corpus.importers.table import read_csv
from ncls_cli.errors import BadRecord, NclsError
from ncls_cli.inputs import Entry, Files
from ncls_cli.jsonl import Record
from ncls_cli.records import Skipper
from ncls_cli.reporting.spreadsheet import BOM, CELL_CHARACTERS, as_cell, csv_bytes
from ncls_cli.reporting.systems import Comparison, Example

log = logging.getLogger(__name__)

CRITERIA = ("informativeness", "conciseness", "fluency")

_RATING = re.compile(r"([1-5])(?:[.,]0+)?")


def blank_sheet(examples: Sequence[Example], seed: int) -> bytes:
    """Make a CSV sheet with a row for each distinct summary, in random order."""
    if not any(example.document for example in examples):
        raise NclsError('a rating sheet needs a "document" in the records of the first file')
    rng = random.Random(seed)
    rows: list[list[object]] = [["code", "sample", "document", "summary", *CRITERIA]]
    for sample, example in enumerate(rng.sample(examples, len(examples)), 1):
        outputs = sorted(set(example.outputs))
        for output in rng.sample(outputs, len(outputs)):
            texts = as_cell(example.document), as_cell(output)
            rows.append([_code(example, output), sample, *texts, *[""] * len(CRITERIA)])
    lengths = [len(text) for each in examples for text in (each.document, *each.outputs)]
    if cut := sum(length > CELL_CHARACTERS for length in lengths):
        message = "texts truncated to the %d characters that fit in a spreadsheet cell: %d"
        log.warning(message, CELL_CHARACTERS, cut)
    return BOM + csv_bytes(rows)


def _code(example: Example, output: str) -> str:
    digest = hashlib.sha256(json.dumps([example.document, output]).encode()).hexdigest()
    return f"s{digest[:12]}"  # the letter keeps 12e345 from becoming a number


def mean_ratings(comparison: Comparison, sheets: Files, skip_invalid: bool) -> list[Record]:
    """For each system, the mean of each criterion that was rated, and the `count` of rows."""
    authors: dict[str, set[int]] = defaultdict(set)
    for example in comparison.examples:
        for system, output in enumerate(example.outputs):
            authors[_code(example, output)].add(system)
    rows: list[list[dict[str, int]]] = [[] for _ in comparison.names]
    skipper, blanks, repeats = Skipper(skip_invalid), 0, 0
    counted: dict[tuple[Path, str], dict[str, int]] = {}  # by sheet and code
    for entry in read_csv(sheets):
        try:
            code, ratings = _read_row(entry)
            if code not in authors:
                raise BadRecord(
                    "this row's summary is in none of the files; give the same files that the "
                    "sheet was made from"
                )
        except BadRecord as error:
            skipper.refuse(f"{entry.place}: {error}")
            continue
        key = Path(entry.path).resolve(), code
        if key in counted and counted[key] == ratings:
            repeats += 1
            continue
        if ratings and counted.get(key):
            skipper.refuse(f"{entry.place}: this summary has different ratings in an earlier row")
            continue
        counted[key] = ratings or counted.get(key, {})
        blanks += len(CRITERIA) - len(ratings)
        if ratings:
            for system in authors[code]:
                rows[system].append(ratings)
    skipper.report()
    if not any(rows):
        raise NclsError(f"{', '.join(sheets.paths)}: no rating has been filled in")
    if repeats:
        log.warning("rows that were given twice, and are counted once: %d", repeats)
    if blanks:
        log.warning("blank ratings, left out of the means: %d", blanks)
    return list(map(_means, rows))


def _read_row(entry: Entry) -> tuple[str, dict[str, int]]:
    cells = {name.lower(): cell for name, cell in entry.record().items()}
    for name in ("code", *CRITERIA):
        if name not in cells:
            raise BadRecord(f'no "{name}" column; give a sheet that --sheet wrote')
    ratings = {}
    for name in filter(cells.get, CRITERIA):
        if not (match := _RATING.fullmatch(unicodedata.normalize("NFKC", cells[name]))):
            raise BadRecord(f'{name} must be a whole number from 1 to 5, not "{cells[name][:20]}"')
        ratings[name] = int(match[1])
    return cells["code"].lower(), ratings


def _means(rows: list[dict[str, int]]) -> Record:
    columns = {name: [row[name] for row in rows if name in row] for name in CRITERIA}
    means = {name: round(fmean(column), 2) for name, column in columns.items() if column}
    return {**means, "count": len(rows)}
