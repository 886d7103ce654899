import click

from ncls_cli.commands import _options as shared
from ncls_cli.commands._console import print_table
from ncls_cli.commands._streams import input_source
from ncls_cli.corpus.statistics import corpus_statistics
from ncls_cli.records import TEXT_FIELDS, write_records


@click.command(
    "stats", epilog=shared.example("ncls stats examples/en2zh.jsonl examples/zh2en.jsonl")
)
@shared.input_options
@click.option(
    "--field",
    "fields",
    metavar="FIELD",
    multiple=True,
    help=f"Field to count. Repeat it for several.  [default: any of {', '.join(TEXT_FIELDS)}]",
)
@shared.language_option
def command(
    files: tuple[str, ...], skip_invalid: bool, fields: tuple[str, ...], language: str | None
) -> None:
    """Count records, lengths and sentences, and the segments of a field that is a list.

    It writes one record per file. Lengths are in words, or in characters for Chinese. Segment
    lengths are in words and punctuation marks, as in ncls segment.
    """
    for source in input_source(files, skip_invalid).by_file():
        result = corpus_statistics(source, fields, language)
        if not result["count"]:
            continue
        write_records([result])
        by_field = result["fields"]
        print_table(
            [source.name, "records", "unit", "mean length", "sentences", "sentence length"],
            (
                [name, *(str(value) for key, value in figures.items() if key != "segments")]
                for name, figures in by_field.items()
            ),
        )
        if segmented := {name: f["segments"] for name, f in by_field.items() if "segments" in f}:
            print_table(
                [source.name, "segments", "min length", "mean length", "max length"],
                ([name, *map(str, figures.values())] for name, figures in segmented.items()),
            )
