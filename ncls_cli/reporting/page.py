"""One HTML page that loads nothing and runs nothing. Every text from outside is escaped here."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files

from ncls_cli.jsonl import Record
from ncls_cli.metrics.diagnostics import COLUMNS
from ncls_cli.reporting.chart import line_chart
from ncls_cli.reporting.curves import Curves
from ncls_cli.reporting.overlap import matched_spans
from ncls_cli.reporting.ratings import CRITERIA
from ncls_cli.reporting.systems import Comparison, Example
from ncls_cli.text.identification import identify_language
from ncls_cli.text.script import Script, detect_script

_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>ncls report</title>"""


def render_page(comparison: Comparison, curves: Curves, examples: Sequence[Example]) -> bytes:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    parts = [_HEAD, f"<style>\n{style}</style>", "<h1>ncls report</h1>", *_scores(comparison)]
    if "ratings" in comparison.results[0]:
        parts += _ratings(comparison)
    if curves:
        parts += ["<h2>Learning curves</h2>"]
        parts += [line_chart(runs, "Updates", measure) for measure, runs in curves.items()]
    if examples:
        parts += _examples(comparison, examples)
    return "\n".join([*parts, "</html>\n"]).encode("utf-8", "replace")


def _table(header: Iterable[str], names: list[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """The header and the cells are ours, and so are HTML already."""
    yield '<div class="scroll"><table><thead><tr>'
    yield "".join(f"<th>{name}</th>" for name in ("System", *header)) + "</tr></thead><tbody>"
    for name, row in zip(names, rows, strict=True):
        yield f"<tr><th>{escape(name)}</th>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>"
    yield "</tbody></table></div>"


def _scores(comparison: Comparison) -> Iterator[str]:
    names, results = comparison.names, comparison.results
    best = {key: max(each[key] for each in results) for key in comparison.labels}

    def cell(result: Record, key: str) -> str:
        score, (low, high) = f"{result[key]:.2f}", result["ci"][key]
        score = f"<b>{score}</b>" if result[key] == best[key] else score
        chance = f"<small>p = {result['p_value'][key]:.3f}</small>" if "p_value" in result else ""
        return f"{score}<small>{low:.2f} to {high:.2f}</small>{chance}"

    yield "<h2>Scores</h2>"
    tested = " Each p is of a paired test against the first system." * (len(results) > 1)
    yield f'<p class="note">Under each score is its 95% interval.{tested}</p>'
    yield from _table(
        map(escape, comparison.labels.values()),
        names,
        ([cell(r, k) for k in best] for r in results),
    )
    rows = ([format(r[k], "," if k == "count" else ".2f") for k in COLUMNS] for r in results)
    yield from _table(COLUMNS.values(), names, rows)
    yield f'<p class="note"><code>{escape(results[0]["signature"])}</code></p>'


def _ratings(comparison: Comparison) -> Iterator[str]:
    rated = [result["ratings"] for result in comparison.results]
    rows = ([*(f"{r[k]:.2f}" if k in r else "" for k in CRITERIA), str(r["count"])] for r in rated)
    yield '<h2>Ratings</h2><p class="note">Means of blind ratings, from 1 to 5.</p>'
    yield from _table([*CRITERIA, "rows rated"], comparison.names, rows)


def _examples(comparison: Comparison, examples: Sequence[Example]) -> Iterator[str]:
    yield f'<h2>Examples</h2><p class="note">{len(examples):,} of {len(comparison.examples):,}'
    yield "records, drawn at random. <mark>Marked</mark> words are in the reference.</p>"
    for number, document, references, script, outputs in examples:
        yield f"<h3>Record {number:,}</h3><article>"
        if document:
            yield f'<p class="document text" {_language(document)}>{escape(document)}</p>'
        yield "<dl>"
        for text in references:
            yield f'<dt>Reference</dt><dd class="text" {_language(text)}>{escape(text)}</dd>'
        for name, text in zip(comparison.names, outputs, strict=True):
            marked = "".join(_marked(text, references, script))
            yield f'<dt>{escape(name)}</dt><dd class="text" {_language(text)}>{marked}</dd>'
        yield "</dl></article>"


def _language(text: str) -> str:
    """Told that text is Chinese, a browser does not draw it with a Japanese font."""
    han = detect_script(text) == Script.HAN
    return f'lang="{identify_language(text)}"' if han else 'dir="auto"'


def _marked(output: str, references: Sequence[str], script: Script) -> Iterator[str]:
    done = 0
    for start, end in matched_spans(output, references, script):
        yield f"{escape(output[done:start])}<mark>{escape(output[start:end])}</mark>"
        done = end
    yield escape(output[done:])
