"""What a local model is given of a segment, one piece at a time."""

import re
from typing import NamedTuple

from ncls_cli.backends.local import LocalGenerator
from ncls_cli.backends.routing import Route
from ncls_cli.backends.segmenting import IN_PIECES, cut_to_fit
from ncls_cli.constraints.clauses import with_few_figures
from ncls_cli.text.datelines import with_dateline_apart
from ncls_cli.text.languages import base_language
from ncls_cli.text.layout import Segment
from ncls_cli.warnings import Warnings

# A score or a time, which a wide colon would make two figures.
_WIDE_COLON = re.compile(r"(?<!\d)(\d{1,3})：(?=\d{1,3}(?![\d.%]))")


class Pieces(NamedTuple):
    texts: list[str]
    warnings: Warnings = ()


def pieces_of(segment: Segment, text: str, generator: LocalGenerator, route: Route) -> Pieces:
    """`text` is the segment's, with its placeholders."""

    def fits(piece: str) -> bool:
        return generator.fits(piece, route)

    if route.job.keeps_facts:
        text = _WIDE_COLON.sub(r"\1:", text)
    runs = [text]
    if segment.is_sentence and route.job.keeps_facts and not generator.is_pretrained:
        parts = with_dateline_apart(text) if base_language(route.target) == "en" else [text]
        runs = [run for part in parts for run in with_few_figures(part)]
    texts = [piece for run in runs for piece in cut_to_fit(run, fits, segment.is_sentence)]
    return Pieces(texts, (IN_PIECES,) if len(texts) > len(runs) else ())
