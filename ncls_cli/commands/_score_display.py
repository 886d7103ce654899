"""Scores for people, on stderr."""

import logging

from ncls_cli.commands._console import print_table
from ncls_cli.jsonl import Record
from ncls_cli.metrics.diagnostics import COLUMNS
from ncls_cli.reporting.tables import Table

log = logging.getLogger(__name__)


def print_scores(table: Table) -> None:
    rows = [(" ".join([each["file"], *table.group(each)]), each) for each in table.results]
    print_table(
        ["", *table.labels.values()],
        ([name, *(_cell(result, key) for key in table.labels)] for name, result in rows),
    )
    if pairs := list(table.pairs()):
        print_table(
            ["p, by Holm", *table.labels.values()],
            (
                [" ".join([result["file"], "vs", other["file"], *table.group(result)])]
                + [f"{other['p_value'][key]:.3f}" for key in table.labels]
                for result, other in pairs
            ),
        )
    print_table(
        ["", *("\n".join(name.split(maxsplit=1)) for name in COLUMNS.values())],
        ([name, *(str(result[key]) for key in COLUMNS)] for name, result in rows),
    )
    for signature in table.signatures:
        log.info("%s", signature)


def _cell(result: Record, key: str) -> str:
    low, high = result["ci"][key]
    cell = f"{result[key]:.2f}\n{low:.2f} to {high:.2f}"
    if "p_value" in result and "comparisons" not in result:
        cell += f"\np = {result['p_value'][key]:.3f}"
    return cell
