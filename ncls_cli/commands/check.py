import logging
from collections.abc import Iterator
from typing import Any

import click

from ncls_cli.backends.names import locate
from ncls_cli.checking.checker import LEAST_SUPPORT, Checker, Pair, as_field, earlier_warnings
from ncls_cli.commands import _options as shared
from ncls_cli.commands._models import glossary_from_flags
from ncls_cli.commands._streams import input_source, write_results
from ncls_cli.jsonl import Record
from ncls_cli.records import get_text
from ncls_cli.warnings import Tally

log = logging.getLogger(__name__)


@click.command(
    "check", epilog=shared.example("ncls check --field target --drop < examples/news.jsonl")
)
@shared.input_options
@click.option("--field", metavar="F", default="output", show_default=True, help="Field to check.")
@click.option(
    "--source-field",
    metavar="F",
    default="document",
    show_default=True,
    help="What it was made from.",
)
@shared.language(
    "--target-lang", help="The language it should be in.  [default: the record's target_lang]"
)
@shared.glossary_option
@click.option(
    "--encoder", metavar="MODEL", help="A multilingual sentence encoder, for unsupported."
)
@click.option(
    "--min-support",
    type=shared.SHARE,
    default=LEAST_SUPPORT,
    show_default=True,
    help="The cosine below which a sentence is unsupported.",
)
@click.option("--drop", is_flag=True, help="Leave out the records that have any warning.")
@shared.training_hardware_options
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    field: str,
    source_field: str,
    target_lang: str | None,
    encoder: str | None,
    min_support: float,
    drop: bool,
    device: str,
    precision: str,
    **_flags: Any,
) -> None:
    """Compare each output with its source, and list in warnings what casts doubt on it.

    It looks for numbers and names that the source does not have, glossary terms, the wrong
    language, loops, empty outputs and refusals. It cannot tell whether a claim is true.
    """
    shared.only_with(encoder, "--encoder", "--min-support", "--device", "--precision")
    source, loaded, tally, dropped = input_source(files, skip_invalid), None, Tally(), 0
    glossary = glossary_from_flags()
    if encoder is not None:
        place = locate(encoder)
        from ncls_cli.model.pretrained.encoder import Encoder

        loaded = Encoder(place, device, precision)
    checker = Checker(glossary, loaded, min_support)

    def parse(record: Record) -> tuple[Record, Pair]:
        earlier_warnings(record)
        texts = get_text(record, field), get_text(record, source_field, "--source-field")
        own = record.get("target_lang") if field != "summary" else None
        language = target_lang or (own if isinstance(own, str) else None)
        return record, Pair(*texts, language, crosses=field == "target")

    def checked(window: list[tuple[Record, Pair]]) -> Iterator[Record]:
        nonlocal dropped
        for (record, _), found in zip(window, checker.check([p for _, p in window]), strict=True):
            tally.add(found)
            record["warnings"] = as_field(found, earlier_warnings(record))
            if drop and record["warnings"]:
                dropped += 1
            else:
                yield record

    write_results(map(checked, source.windows(parse)))
    tally.report()
    if drop:
        log.info("dropped %d of %d records", dropped, tally.total)
