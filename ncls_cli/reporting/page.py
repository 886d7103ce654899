"""The report: one HTML page that loads nothing and runs nothing."""

from collections.abc import Iterator, Sequence

from ncls_cli.metrics import diagnostics
from ncls_cli.reporting.chart import line_chart
from ncls_cli.reporting.curves import Curves
from ncls_cli.reporting.overlap import matched_spans
from ncls_cli.reporting.ratings import CRITERIA
from ncls_cli.reporting.rendering import TEMPLATES
from ncls_cli.reporting.systems import Comparison, Example
from ncls_cli.text.identification import identify_language
from ncls_cli.text.script import Script, detect_script


def render_page(comparison: Comparison, curves: Curves, examples: Sequence[Example]) -> bytes:
    """Fill templates/page.html with the scores, the learning curves and the examples."""
    page = TEMPLATES.get_template("page.html").render(
        comparison=comparison,
        curves=curves,
        examples=examples,
        diagnostics=diagnostics.LABELS,
        criteria=CRITERIA,
        line_chart=line_chart,
        language_of=_language_attributes,
        split_at_matches=_split_at_matches,
    )
    return f"{page}\n".encode("utf-8", "replace")


def _language_attributes(text: str) -> dict[str, str | None]:
    """Told that text is Chinese, a browser does not draw it with a Japanese font."""
    if detect_script(text) == Script.HAN:
        return {"lang": identify_language(text)}
    return {"dir": "auto"}


def _split_at_matches(output: str, example: Example) -> Iterator[tuple[str, bool]]:
    """The output in pieces, each with whether the reference has it."""
    done = 0
    for start, end in matched_spans(output, example.references, example.script):
        yield output[done:start], False
        yield output[start:end], True
        done = end
    yield output[done:], False
