import logging
from collections.abc import Iterator

import click

from ncls_cli.backends.models import Models
from ncls_cli.backends.settings import Runtime
from ncls_cli.checking.checker import LEAST_SUPPORT, Checker
from ncls_cli.checking.step import CheckStep
from ncls_cli.commands import _model_options as options
from ncls_cli.commands import _options as shared
from ncls_cli.commands._streams import input_source, write_results
from ncls_cli.corpus.glossary import read_glossary
from ncls_cli.jsonl import Record

log = logging.getLogger(__name__)


@click.command(
    "check", epilog=shared.example("ncls check --field target --drop < examples/news.jsonl")
)
@shared.input_options
@click.option(
    "--field", metavar="FIELD", default="output", show_default=True, help="Field to check."
)
@click.option(
    "--source-field",
    metavar="FIELD",
    default="document",
    show_default=True,
    help="Field that holds the source text.",
)
@shared.language(
    "--target-lang",
    help="Language that the output should be in.  [default: the record's target_lang]",
)
@click.option(
    "--translation",
    is_flag=True,
    help="The output translates the whole source, so also flag numbers and clauses that it lacks.",
)
@options.glossary_option
@click.option(
    "--encoder",
    metavar="MODEL",
    help="Multilingual sentence encoder. With it, also flag sentences that match no passage of the "
    "source, and with --translation, words that have no match.",
)
@click.option(
    "--min-support",
    type=shared.SHARE,
    default=LEAST_SUPPORT,
    show_default=True,
    help="With --encoder: flag a sentence whose best cosine similarity is below this.",
)
@click.option("--drop", is_flag=True, help="Leave out the records that have any warning.")
@shared.group("runtime", Runtime, options.device_option, options.float_precision_option)
def command(
    files: tuple[str, ...],
    skip_invalid: bool,
    field: str,
    source_field: str,
    target_lang: str | None,
    translation: bool,
    encoder: str | None,
    min_support: float,
    drop: bool,
    glossary: str | None,
    runtime: Runtime,
) -> None:
    """Compare each output with its source, and list likely errors in the "warnings" field.

    It looks for numbers, units and names that are not the source's, lost or added negations,
    mistranslated glossary terms, the wrong language, repetition, empty outputs and refusals. It
    cannot tell whether a claim is true.
    """
    shared.only_with(encoder, "--encoder", "--min-support", "--device", "--precision")
    source, dropped = input_source(files, skip_invalid), 0
    loaded = None if encoder is None else Models(runtime).open_encoder(encoder)
    checker = Checker(read_glossary(glossary) if glossary else None, loaded, min_support)
    step = CheckStep(checker, field, source_field, target_lang, translation)

    def checked(window: list[Record]) -> Iterator[Record]:
        nonlocal dropped
        for record in step(window):
            if drop and record["warnings"]:
                dropped += 1
            else:
                yield record

    write_results(map(checked, source.windows(step.admit)))
    step.tally.report()
    if drop:
        log.info("dropped %d of %d records", dropped, step.tally.total)
